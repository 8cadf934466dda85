"""RSpec, minitest and test-unit."""
from pathlib import Path

import pytest

from runner_suites import kept_mib, leaks, names, places, views, watch_twins

BODIES = """
HELD = []
def churns = Array.new(150) { 'x' * (1 << 20) }.size
def joins = Array.new(25) { Thread.new { sleep 0.05 } }.each(&:join)
def lingers = ENV['LEAK'] && HELD.concat(Array.new(25) { Thread.new { sleep } }) && settle
def caches = ENV['LEAK'] && HELD << 'x' * (150 << 20)
def forgets = ENV['LEAK'] && 25.times { HELD << File.open('/dev/null') }
def fails = File.open('/missing')
def settle = (sleep 0.01 until HELD.grep(Thread).all?(&:stop?))
NAMES = %w[churns joins lingers caches forgets fails]
"""
RUNNERS = {
    "RSpec": (["rspec", "api_test.rb"], "api_test.rb > api %s",
              "RSpec.describe('api') { NAMES.each { |name| it(name) { send(name) } } }"),
    "minitest": (["ruby", "api_test.rb", "--seed=1"], "Api#test_%s", """
        require 'minitest/autorun'
        class Api < Minitest::Test
          NAMES.each { |name| define_method("test_#{name}") { send(name) } }
        end"""),
    "test-unit": (["ruby", "api_test.rb"], "test_%s(Api)", """
        require 'test/unit'
        class Api < Test::Unit::TestCase
          NAMES.each { |name| define_method("test_#{name}") { send(name) } }
        end"""),
}


@pytest.mark.matrix
@pytest.mark.parametrize("runner", RUNNERS)
def test_each_test_is_named(project, runner):
    command, name, suite = RUNNERS[runner]
    project.write("api_test.rb", BODIES + suite)
    run = watch_twins(project, *command)
    assert leaks(run) == {"memory": {name % "caches"}, "handles": {name % "forgets"},
                          "threads": {name % "lingers"}}
    assert (len(run.tests), views(run)) == (6, {runner: "test"})
    assert run.test(name % "fails")["outcome"] == "failed"
    assert 145 < kept_mib(run, name % "caches") < 155
    assert "forgets api_test.rb:6" in places(*run.findings("handles"))[:4]
    assert "lingers api_test.rb:4" in places(*run.findings("threads"))[:4]
    assert places(*run.findings("memory"))[0].endswith("api_test.rb:5")


@pytest.mark.matrix
@pytest.mark.parametrize("runner, library", [("minitest", "minitest/autorun"), ("test-unit", "test/unit")])
def test_a_runner_that_loads_before_the_adapter(project, runner, library):
    project.write("api_test.rb", BODIES + "NAMES.replace(%w[joins])" + RUNNERS[runner][2])
    run = project.watch("ruby", f"-r{library}", "api_test.rb")
    assert (views(run), len(run.tests), run.findings(severity=None)) == ({runner: "test"}, 1, [])


def test_what_only_a_finaliser_closed_is_a_note(project):
    project.write("api_test.rb", """
        require 'test/unit'
        class Api < Test::Unit::TestCase
          def drop(path) = Thread.new { File.open(path) && nil }.join
          def test_a_collected_at_once = (File.open('/dev/zero') && nil; 3.times { GC.start })
          def test_b_collected_last = drop('/dev/full')
          def test_c_closes = (File.open(__FILE__, &:read); IO.copy_stream(__FILE__, 'copy'); GC.start)
          def test_d_serves = (Thread.new { sleep }.name = 'acceptor of requests'; sleep(0.1))
        end""")
    run = project.watch("ruby", "-w", "api_test.rb")
    assert (run.status, run.verdict) == (0, "clean") and "warning" not in run.stderr
    notes = {finding["tests"][0]: finding for finding in run.findings(severity="note")}
    assert notes["test_a_collected_at_once(Api)"]["fate"] in ("dropped", "collected")
    assert notes["test_b_collected_last(Api)"]["fate"] in ("dropped", "collected")
    assert "test_c_closes(Api)" not in notes
    assert "thread acceptor of requests" in [finding["what"] for finding in run.findings("threads", "note")]


@pytest.mark.parametrize("runner, stand_in", [("RSpec", "rspec"), ("minitest", "api_test.rb")])
def test_without_injection_the_process_stands_in(project, runner, stand_in):
    command, _, suite = RUNNERS[runner]
    project.write("api_test.rb", BODIES + suite)
    assert names(project.watch(*command, flags=["--no-inject"])) == [stand_in]


@pytest.mark.long
def test_minitests_own_suite_is_healthy(project):
    (gem,) = Path("/usr/lib/ruby/gems").glob("*/gems/minitest-*")
    load_all = f"Dir['{gem}/test/minitest/test_*.rb'].each {{ load _1 }}"
    command = ["ruby", f"-I{gem}/lib:{gem}/test", "-e", load_all, "--", "--seed=1"]
    run, unwatched = project.watch(*command, timeout=600), project.call(*command, timeout=600)
    assert len(run.tests) > 300
    assert (leaks(run), run.findings(severity="fatal")) == ({}, [])
    assert run.stdout.splitlines()[-1] == unwatched.stdout.splitlines()[-1]
