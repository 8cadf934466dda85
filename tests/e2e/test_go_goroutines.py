"""What the Go adapter adds: goroutines, the live heap and --confirm, with the suite's result unchanged."""
import re

import pytest

from harness import CACHE
from runner_suites import names, succeed, views, without_figures

NEW_GO = CACHE / "go" / "bin" / "go"
BOTH_GOS = pytest.mark.parametrize(
    "go", ["go", pytest.param(NEW_GO, marks=pytest.mark.conda)], ids=["debian", "current"]
)
TEST = ["test", "-count=1", "-vet=off", "-parallel=4"]

GOROUTINES = """
package feed

import ("context"; "os"; "os/signal"; "runtime/pprof"; "syscall"; "testing"; "time")

func poll(stop chan bool) { <-stop }

// Through a goroutine that ends, so that only inheritance ties the poller to its test.
func subscribe(t *testing.T, leaks bool) {
    stop, started := make(chan bool), make(chan bool)
    go func() {
        go poll(stop) // the line
        close(started)
    }()
    <-started
    if !leaks || os.Getenv("LEAK") == "" { t.Cleanup(func() { close(stop) }) }
}

var jobs = make(chan bool)

func init() { go func() { for range jobs {} }() }

func TestLeaks(t *testing.T) { subscribe(t, true) }
func TestTidy(t *testing.T)  { subscribe(t, false) }
func TestTable(t *testing.T) {
    for _, name := range []string{"tidy", "100% leaky", "neat"} {
        name := name
        t.Run(name, func(t *testing.T) { t.Parallel(); subscribe(t, len(name) > 4) })
    }
}
func TestSignals(t *testing.T) { signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1) }
func TestOwnLabels(t *testing.T) {
    pprof.Do(context.Background(), pprof.Labels("a", "b"), func(context.Context) { subscribe(t, false) })
}

var together = make(chan bool)

func TestTogetherLeaks(t *testing.T) { t.Parallel(); <-together; subscribe(t, true); together <- true }
func TestTogetherTidy(t *testing.T) {
    t.Parallel(); together <- true; subscribe(t, false); <-together
    go time.Sleep(100 * time.Millisecond) // it ends soon after the last test
}

func Example() {
    // Output:
}
"""


@pytest.fixture
def module(project):
    project.write("go.mod", "module example.com/feed\ngo 1.19\n")
    project.env["GOTOOLCHAIN"] = "local"
    return project


def watch_with_same_result(module, *command, flags=()):
    run = module.watch(*command, flags=flags, timeout=600)
    unwatched = module.call(*command, timeout=600)
    assert (run.status, steady(run.stdout)) == (unwatched.returncode, steady(unwatched.stdout))
    return run


def steady(output):
    return without_figures(re.sub(r"0x[0-9a-f]+", "", output))


@BOTH_GOS
def test_goroutines_are_blamed_on_their_own_test(module, go):
    module.write("feed_test.go", GOROUTINES)
    tidy = module.watch(go, *TEST, timeout=600)
    assert (tidy.status, tidy.report["findings"], len(tidy.tests)) == (0, [], 11)

    module.env["LEAK"] = "1"
    (finding,) = watch_with_same_result(module, go, *TEST).findings(severity=None)
    assert (finding["kind"], finding["severity"], finding["what"]) == ("tasks", "leak", "goroutine feed.poll")
    assert sorted(finding["tests"]) == ["TestLeaks", "TestTable/100%_leaky", "TestTogetherLeaks"]
    assert (finding["count"], finding["one_of"]) == (3, False)
    frame = finding["stacks"][0]["frames"][0]
    assert frame["file"].endswith("/feed_test.go")
    assert GOROUTINES.splitlines()[frame["line"]].endswith("// the line")


def test_a_goroutine_that_runs_beside_later_tests_is_a_note(module):
    module.write("feed_test.go", """
        package feed
        import ("testing"; "time")
        var stop = make(chan bool)
        func purge() { <-stop }
        func TestForgets(t *testing.T) { go purge() }
        func TestSharesWithItsCases(t *testing.T) {
            done := make(chan bool)
            defer close(done)
            t.Run("starts", func(t *testing.T) { go func() { <-done }() })
            t.Run("uses", func(t *testing.T) { time.Sleep(time.Second) })
        }
        func TestLast(t *testing.T) { close(stop) }
        """)
    (note,) = module.watch("go", *TEST).findings(severity=None)
    assert (note["severity"], note["fate"], note["tests"]) == ("note", "ended_late", ["TestForgets"])


OUTPUT = """
package feed

import ("fmt"; "testing")

func TestPasses(t *testing.T) {
    t.Attr("owner", "feeds")
    fmt.Fprintln(t.Output(), "hidden")
    fmt.Println("    feed_test.go:1: only looks like a log, and verbose is", testing.Verbose())
}
func TestFails(t *testing.T) {
    t.Attr("owner", "feeds")
    fmt.Fprintln(t.Output(), "first")
    fmt.Println("printed")
    t.Error("second")
}
"""


@pytest.mark.parametrize("flags", [[], ["-v"]])
@pytest.mark.conda
def test_output_is_unchanged(module, flags):
    module.write("feed_test.go", OUTPUT)
    run = watch_with_same_result(module, NEW_GO, *TEST, *flags)
    assert (names(run), run.status) == (["TestPasses", "TestFails"], 1)


@pytest.mark.conda
def test_output_is_unchanged_where_the_adapter_cannot_be_built_in(module):
    module.write("feed_test.go", OUTPUT)
    module.write("own.json", '{"Replace": {}}')
    run = watch_with_same_result(module, NEW_GO, *TEST, "-overlay=own.json")
    assert views(run) == {"go test": "package"}
    run = watch_with_same_result(module, NEW_GO, *TEST, "-overlay=own.json", "-v")
    assert names(run) == ["TestPasses", "TestFails"] and "Not checked: Goroutines" in run.stderr


def test_a_panic_shows_the_same_lines(module):
    module.write("feed_test.go", 'package feed\nimport "testing"\nfunc TestPanics(*testing.T) { panic(1) }')
    watched, unwatched = module.watch("go", *TEST), module.call("go", *TEST)
    places = [re.findall(r"\t(\S+\.go:\d+)", run.stdout) for run in (watched, unwatched)]
    assert places[0] == places[1] and any("/testing/testing.go" in place for place in places[0])
    assert (watched.status, watched.blamed("death", "fatal")) == (1, {"TestPanics"})


def test_waiting_for_goroutines_does_not_fail_the_suite(module):
    module.write("feed_test.go", """
        package feed
        import ("testing"; "time")
        func TestLeavesATimeout(t *testing.T) {
            go func() { time.Sleep(350 * time.Millisecond); t.Error("too late") }()
        }
        """)
    assert module.watch("go", *TEST).status == 0


def test_reading_the_heap_closes_no_file_that_a_later_test_would_meet(module):
    module.write("feed_test.go", """
        package feed
        import ("os"; "syscall"; "testing")
        var garbage []byte
        func lock() error {
            file, _ := os.Open("go.mod")
            return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
        }
        func TestDropsItsLock(t *testing.T) { lock(); garbage = make([]byte, 1<<20) }
        func TestNeedsIt(t *testing.T) { if lock() != nil { t.Fail() } }
        """)
    assert watch_with_same_result(module, "go", *TEST).status == 1


@pytest.mark.long
def test_other_systems_still_build(module):
    module.write("feed_test.go", 'package feed\nimport "testing"\nfunc TestNothing(t *testing.T) {}')
    module.env["GOOS"] = "windows"
    assert module.watch("go", "test", "-vet=off", "-c", timeout=600).status == 0


def test_a_program_that_runs_itself_has_a_helper_and_no_death(module):
    module.write("feed_test.go", """
        package feed
        import ("os"; "os/exec"; "testing")
        func TestExits(t *testing.T) {
            if os.Getenv("HELPER") != "" { os.Exit(3) }
            helper := exec.Command(os.Args[0], os.Args[1:]...)
            helper.Env = append(os.Environ(), "HELPER=1")
            helper.Run()
        }
        """)
    run = module.watch("go", *TEST)
    assert (run.verdict, names(run)) == ("clean", ["TestExits"])


@BOTH_GOS
def test_a_quick_package_names_the_line_inside_inlined_calls(module, go):
    module.write("feed_test.go", """
        package feed
        import ("os"; "testing")
        var kept []*os.File
        func open() (*os.File, error) { return os.Open("go.mod") }
        func TestOpens(t *testing.T) { file, _ := open(); kept = append(kept, file) }
        """)
    (finding,) = module.watch(go, *TEST, timeout=600).findings("handles", None)
    own = [frame for frame in finding["stacks"][0]["frames"] if frame["file"].endswith("/feed_test.go")]
    assert [(frame["function"], frame["line"]) for frame in own] == [
        ("example.com/feed.open", 4), ("example.com/feed.TestOpens", 5)]


def test_the_live_heap_tells_a_small_leak_from_garbage(module):
    module.write("feed_test.go", """
        package feed
        import ("bytes"; "fmt"; "os"; "sync"; "testing"; "time")
        var kept [][]byte
        var garbage []byte
        var pool sync.Pool
        func TestChurns(t *testing.T) { garbage = bytes.Repeat([]byte{1}, 150<<20); garbage = nil }
        func TestPools(t *testing.T)  { block := bytes.Repeat([]byte{1}, 150<<20); pool.Put(&block) }
        func TestFills(t *testing.T)   { garbage = bytes.Repeat([]byte{1}, 150<<20) }
        func TestEmpties(t *testing.T) { garbage = nil }
        func TestTogether(t *testing.T) {
            done := make(chan bool)
            t.Run("keeps", func(t *testing.T) {
                t.Parallel()
                done <- true
                if os.Getenv("LEAK") != "" { kept = append(kept, bytes.Repeat([]byte{1}, 150<<20)) }
                close(done)
            })
            t.Run("ends last", func(t *testing.T) { t.Parallel(); <-done; <-done; time.Sleep(2e8) })
        }
        func TestCaches(t *testing.T) {
            for i := 0; i < 12; i++ {
                t.Run(fmt.Sprint(i), func(t *testing.T) {
                    block := bytes.Repeat([]byte{1}, 2<<20)
                    if os.Getenv("LEAK") != "" { kept = append(kept, block) }
                })
            }
        }
        """)
    assert module.watch("go", *TEST).report["findings"] == []
    module.env["LEAK"] = "1"
    blamed = [set(finding["tests"]) for finding in module.watch("go", *TEST).findings("memory")]
    assert len(blamed) == 2 and {f"TestCaches/{n}" for n in range(12)} in blamed
    assert {"TestTogether/keeps", "TestTogether/ends_last"} in blamed


@pytest.mark.long
def test_confirm_tells_a_leak_from_a_singleton(module):
    module.write("feed_test.go", """
        package feed
        import ("flag"; "fmt"; "sync"; "testing")
        var once sync.Once
        func janitor()   { select {} }
        func worker()    { select {} }
        func registrar() { select {} }
        func TestSingleton(t *testing.T) { once.Do(func() { go janitor() }) }
        func TestLeaks(t *testing.T) { t.Run("a (b)", func(*testing.T) { fmt.Println("once"); go worker() }) }
        func TestOnlyOnce(t *testing.T)  { flag.Bool("twice-panics", false, ""); go registrar() }
        """)
    run = watch_with_same_result(module, "go", *TEST, "-v", flags=["--confirm"])
    assert len(run.tests) == 4
    found = {finding["what"]: finding for finding in run.findings("tasks", None)}
    assert {what: (each["severity"] == "leak", each["confirmed"]) for what, each in found.items()} == {
        "goroutine feed.janitor": (False, False),
        "goroutine feed.worker": (True, True),
        "goroutine feed.registrar": (False, None)}
    assert "crashes" in found["goroutine feed.registrar"]["evidence"]


@pytest.mark.long
@BOTH_GOS
@pytest.mark.parametrize("flag", ["-cover", "-trimpath", "-shuffle=1", "-cpu=1,2"])
def test_other_ways_to_run(module, go, flag):
    module.write("feed_test.go", GOROUTINES)
    module.env["LEAK"] = "1"
    succeed(module, go, *TEST, flag, timeout=600)
    assert module.watch(go, *TEST, flag, timeout=600).blamed("tasks") == {
        "TestLeaks", "TestTable/100%_leaky", "TestTogetherLeaks"}
