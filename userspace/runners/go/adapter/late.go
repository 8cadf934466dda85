// Notes the goroutines that run on beside later tests, and end by themselves before the last.

package testing

import (
	"runtime"
	"time"
)

var lwLate struct {
	goroutines []*lwGoroutine
	isListed   map[string]bool
	timer      *time.Timer // nil unless a look is due
	lastDueAt  time.Time
	strays     int // before the running top-level test
}

// The goroutines that are no test's own.
func lwCountStrays() int { return runtime.NumGoroutine() - len(lwRunning) }

// A top-level test has ended. Its subtests' goroutines may have served it, so their grace starts now too.
// A look could show in a test that counts goroutines or allocations, so one is planned only after a test that
// has left some, which show there as well. The caller holds lwLock.
func lwPlanLateLook() {
	const tries, pause = 4, 250 * time.Microsecond
	before := lwLate.strays
	for try := 0; try < tries && lwCountStrays() > before && lwRunsAlone(1); try++ {
		time.Sleep(pause)
	}
	if lwLate.strays = lwCountStrays(); lwLate.strays <= before {
		return
	}
	if lwLate.lastDueAt = time.Now().Add(lwGrace); lwLate.timer == nil {
		lwLate.timer = time.AfterFunc(lwGrace, lwLookForLateGoroutines)
	}
}

func lwLookForLateGoroutines() {
	const shortestInterval, timeShare, mostListed = 100 * time.Millisecond, 100, 10000
	lwLock.Lock()
	defer lwLock.Unlock()
	if lwLate.timer == nil {
		return
	}
	if lwLate.isListed == nil {
		lwLate.isListed = map[string]bool{}
	}
	began := time.Now()
	for _, g := range lwGoroutines() {
		label := lwOwnLabel(g.label)
		if label == nil || lwLate.isListed[g.id] || lwIsLibrarysOwn(g) || len(lwLate.goroutines) == mostListed {
			continue
		}
		if ended := label.outermost.endedAt; !ended.IsZero() && began.Sub(ended) >= lwGraceOf(g) {
			g = g.summary()
			lwLate.isListed[g.id], lwLate.goroutines = true, append(lwLate.goroutines, g)
		}
	}
	if lwLate.timer = nil; began.Before(lwLate.lastDueAt) {
		lwLate.timer = time.AfterFunc(shortestInterval+time.Since(began)*timeShare, lwLookForLateGoroutines)
	}
}

// Those that are still there have been reported as left. The caller holds lwLock.
func lwReportLateGoroutines() {
	if lwLate.timer != nil {
		lwLate.timer.Stop()
		lwLate.timer = nil
	}
	var ended []*lwGoroutine
	for _, g := range lwLate.goroutines {
		if !lwKnownGoroutines[g.id] {
			ended = append(ended, g)
		}
	}
	lwReportGoroutines(ended, "left,late")
}
