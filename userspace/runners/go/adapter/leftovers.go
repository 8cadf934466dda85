// Decides which goroutines were left, and reports them.

package testing

import (
	"runtime"
	"strings"
	"time"
)

const (
	lwGrace        = 450 * time.Millisecond // after its test has ended; about as long as goleak retries
	lwBusyGrace    = 2 * time.Second        // for one that is not blocked, as on a crowded host
	lwLongestPause = 50 * time.Millisecond
)

// Goroutines by id: those that were there before the tests, and those that have been reported.
var lwKnownGoroutines = map[string]bool{}

func lwIgnorePresentGoroutines() {
	for _, g := range lwTracedGoroutines() {
		lwKnownGoroutines[g.id] = true
	}
}

// Goroutines that the standard library starts for itself, on first use.
func lwIsLibrarysOwn(g *lwGoroutine) bool {
	switch g.entry() {
	case "", "testing.tRunner", "testing.fRunner", "os/signal.loop":
		return true
	case "net/http.(*persistConn).writeLoop": // it lives as long as its readLoop
		return true
	case "net/http.(*persistConn).readLoop": // idle in a pool, unless it waits for a body to be closed
		return len(g.stack) > 1
	}
	// Finalizers and calls from C run on goroutines that no go statement of the suite's made.
	return g.creator.function == "" || strings.HasPrefix(g.creator.function, "runtime.")
}

// Waits until each wanted goroutine has ended or had its grace, and returns those that remain.
func lwSettle(isWanted func(*lwLabel) bool) []*lwGoroutine {
	began := time.Now()
	for pause := 100 * time.Microsecond; runtime.NumGoroutine() > 1; pause *= 2 {
		left, mayYetEnd := lwListLeftovers(isWanted, began)
		if !mayYetEnd {
			return left
		}
		if pause > lwLongestPause {
			pause = lwLongestPause
		}
		time.Sleep(pause)
	}
	return nil
}

func lwListLeftovers(isWanted func(*lwLabel) bool, began time.Time) (left []*lwGoroutine, mayYetEnd bool) {
	all := lwGoroutines()
	lwLock.Lock()
	defer lwLock.Unlock()
	for _, g := range all {
		label := lwOwnLabel(g.label)
		if lwKnownGoroutines[g.id] || lwIsLibrarysOwn(g) || !isWanted(label) {
			continue
		}
		left = append(left, g)
		since, grace := began, lwGrace
		if label != nil && !label.endedAt.IsZero() {
			since = label.endedAt
		}
		if strings.HasPrefix(g.state, "[runn") {
			grace = lwBusyGrace
		}
		mayYetEnd = mayYetEnd || time.Since(since) < grace
	}
	return left, mayYetEnd
}

// One without a test's label descends from init, TestMain or a timer, and is reported with no test.
func lwReportGoroutines(left []*lwGoroutine) {
	type cause struct {
		test, entry string
		creator     lwFrame
	}
	var causes []cause
	counts := map[cause]int64{}
	for _, g := range left {
		lwKnownGoroutines[g.id] = true
		c := cause{entry: g.entry(), creator: g.creator}
		if label := lwOwnLabel(g.label); label != nil {
			c.test, label.isDoubtful = label.test, true
		}
		if counts[c]++; counts[c] == 1 {
			causes = append(causes, c)
		}
	}
	for _, c := range causes {
		lwMark("left,type=goroutine,lang=go,count="+lwNumber(counts[c]), lwName(c.test),
			lwEscape(c.entry[strings.LastIndex(c.entry, "/")+1:]),
			lwEscape(c.creator.function+"\t"+c.creator.file+"\t"+c.creator.line))
	}
}
