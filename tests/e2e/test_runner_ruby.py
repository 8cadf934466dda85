"""RSpec and minitest."""
from pathlib import Path

import pytest

from runner_suites import kept_mib, leaks, names, views, watch_twins

BODIES = """
HELD = []
def churns = Array.new(150) { 'x' * (1 << 20) }.size
def joins = Array.new(25) { Thread.new { sleep 0.05 } }.each(&:join)
def lingers = ENV['LEAK'] && HELD.concat(Array.new(25) { Thread.new { sleep } }) && sleep(0.1)
def caches = ENV['LEAK'] && HELD << 'x' * (150 << 20)
def forgets = ENV['LEAK'] && 25.times { HELD << File.open('/dev/null') }
def fails = raise('planted')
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
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_test_is_named(project, runner):
    command, name, suite = RUNNERS[runner]
    project.write("api_test.rb", BODIES + suite)
    run = watch_twins(project, *command)
    assert leaks(run) == {"memory": {name % "caches"}, "handles": {name % "forgets"},
                          "threads": {name % "lingers"}}
    assert (len(run.tests), views(run), run.test("fails")["outcome"]) == (6, {runner: "test"}, "failed")
    assert 145 < kept_mib(run, "caches") < 155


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
