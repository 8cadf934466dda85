// The Go adapter. overlay.cc appends the files of this folder to a copy of the toolchain's testing.go, and
// adds calls to the hooks below. Every name starts with "lw", since they share package testing's scope.

package testing

import (
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

type lwTest struct {
	label         *lwLabel
	previousLabel unsafe.Pointer
	level         int
	handles       int // open when it began; counted only for --confirm
}

var (
	lwLock       sync.Mutex
	lwIsWatching bool
	lwCanLabel   bool
	lwRunning    map[*common]lwTest // and those that wait for their turn
	lwPaused     int
	lwIsSettling int32

	lwStartedAt    time.Time
	lwStartHandles int
)

// go deletes a program that has exited, and leakwatch must open it first to name the code that left a handle.
const lwShortestLife = 150 * time.Millisecond

func lwNumber(number int64) string { return strconv.FormatInt(number, 10) }

// A test that runs its own program again wants a helper, which need not end as tests do. Benchmarks and
// fuzzing are watched as a whole package.
func lwShouldWatch() bool {
	if lwCalls().faccessat == 0 || !*panicOnExit0 || *matchBenchmarks != "" || *matchFuzz != "" {
		return false
	}
	own, _ := os.Readlink("/proc/self/exe")
	parent, _ := os.Readlink("/proc/" + strconv.Itoa(os.Getppid()) + "/exe")
	return own != parent
}

// lwStart and lwFinish bracket M.Run's tests.
func lwStart(m *M) bool {
	lwLock.Lock()
	defer lwLock.Unlock()
	if lwIsWatching = lwShouldWatch(); !lwIsWatching {
		return false
	}
	time.AfterFunc(time.Hour, func() {}).Stop() // the runtime opens its own descriptors for the first timer
	lwRunning, lwStartedAt = map[*common]lwTest{}, time.Now()
	lwCanLabel = m.deps.ImportPath() != "runtime/pprof" // whose tests can tell an empty set from none
	lwReadConfirmSettings()
	// exec.sh looks for these words in the program.
	lwMark("ready,package,runner=go test,adapter=leakwatch-overlay", lwEscape(m.deps.ImportPath()))
	lwStartHandles = lwCountHandles() // in basic mode, the first marker opens one
	lwIgnorePresentGoroutines()
	lwLate.strays = lwCountStrays()
	if lwRepeated == "" {
		lwStartHeapReadings()
	}
	return true
}

func lwFinish(isWatching bool) {
	if !isWatching || lwRepeated != "" {
		return
	}
	atomic.StoreInt32(&lwIsSettling, 1)
	left := lwSettle(func(*lwLabel) bool { return true })
	if lwCountHandles() > lwStartHandles {
		time.Sleep(lwShortestLife - time.Since(lwStartedAt))
	}
	atomic.StoreInt32(&lwIsSettling, 0)

	lwLock.Lock()
	defer lwLock.Unlock()
	lwReportGoroutines(left, "left")
	lwReportLateGoroutines()
	lwMark("done" + lwReadLastHeap())
	lwSaveDoubtfulTests()
}

// Unwatched, the process would have exited by now. A goroutine that logs to its finished test would panic.
func lwIsTooLateToLog() bool { return atomic.LoadInt32(&lwIsSettling) != 0 }

// Whether nothing runs but a test at this level and the tests around it.
func lwRunsAlone(level int) bool { return len(lwRunning)-lwPaused <= level }

func lwBegin(c *common) {
	// The root is no test, and synctest runs a test's body under a second T of the same name.
	if c.parent == nil || c.name == c.parent.name {
		return
	}
	lwLock.Lock()
	defer lwLock.Unlock()
	if !lwIsWatching {
		return
	}
	test := lwTest{label: lwNewLabel(c.name), previousLabel: lwGetLabel(), level: c.level}
	if test.label.outermost = test.label; lwRunning[c.parent].label != nil {
		test.label.outermost = lwRunning[c.parent].label.outermost
	}
	if lwCanLabel && (test.previousLabel == nil || lwOwnLabel(test.previousLabel) != nil) {
		lwSetLabel(unsafe.Pointer(test.label))
	}
	if lwDoubtfulFile != "" {
		test.handles = lwCountHandles()
	}
	lwRunning[c] = test
	if c.level == 1 && lwCountStrays() < lwLate.strays {
		lwLate.strays = lwCountStrays()
	}
	switch lwRepeated {
	case "":
		heap := lwReadHeap(lwRunning[c.parent].label, lwRunsAlone(c.level))
		lwMark("begin,parallel,runner=go test"+heap, lwName(c.name))
	case c.name:
		lwMark("begin,repeat,runner=go test", lwName(c.name))
	}
}

func lwEnd(c *common) {
	outcome := "passed"
	if c.Failed() {
		outcome = "failed"
	} else if c.Skipped() {
		outcome = "skipped"
	}
	lwLock.Lock()
	defer lwLock.Unlock()
	test, isRunning := lwRunning[c]
	if !isRunning {
		return
	}
	if lwGetLabel() == unsafe.Pointer(test.label) {
		lwSetLabel(test.previousLabel)
	}
	test.label.endedAt = time.Now()
	if lwDoubtfulFile != "" && lwCountHandles() > test.handles {
		test.label.isDoubtful = true
	}
	switch lwRepeated {
	case "":
		lwMark("end,outcome="+outcome+lwReadHeap(test.label, lwRunsAlone(test.level)), lwName(c.name))
		if test.level == 1 {
			lwPlanLateLook()
		}
	case c.name:
		lwEndRepeat(outcome)
	}
	delete(lwRunning, c)
}

// lwPause and lwResume bracket T.Parallel.
func lwPause(c *common) *common {
	lwMarkTurn(c, "pause", +1)
	return c
}

func lwResume(c *common) { lwMarkTurn(c, "resume", -1) }

func lwMarkTurn(c *common, verb string, change int) {
	lwLock.Lock()
	defer lwLock.Unlock()
	if _, isRunning := lwRunning[c]; isRunning && lwRepeated == "" {
		lwPaused += change
		lwMark(verb+lwReadHeap(nil, false), lwName(c.name))
	}
}

// An example has no T, so it is lent one.
func lwBeginExample(name string) *common {
	c := &common{name: name, parent: &common{}, level: 1}
	lwBegin(c)
	return c
}

func lwEndExample(c *common, passed *bool) {
	c.failed = !*passed
	lwEnd(c)
}
