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

// Goroutines that a library starts for itself, and that its user cannot be asked to stop.
func lwIsLibrarysOwn(g *lwGoroutine) bool {
	switch g.entry() {
	case "", "testing.tRunner", "testing.fRunner", "testing.lwLookForLateGoroutines", "os/signal.loop":
		return true
	case "net/http.(*persistConn).writeLoop": // it lives as long as its readLoop
		return true
	case "net/http.(*persistConn).readLoop": // idle in a pool, unless it waits for a body to be closed
		return len(g.stack) > 1
	}
	// go-cache and its forks stop theirs from a finalizer, and give no other way to.
	if strings.Contains(g.entry(), "cache") && strings.HasSuffix(g.entry(), ".(*janitor).Run") {
		return true
	}
	// Finalizers and calls from C run on goroutines that no go statement of the suite's made.
	return g.creator.function == "" || strings.HasPrefix(g.creator.function, "runtime.")
}

func lwGraceOf(g *lwGoroutine) time.Duration {
	if strings.HasPrefix(g.state, "[runn") {
		return lwBusyGrace
	}
	return lwGrace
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
		since := began
		if label != nil && !label.endedAt.IsZero() {
			since = label.endedAt
		}
		mayYetEnd = mayYetEnd || time.Since(since) < lwGraceOf(g)
	}
	return left, mayYetEnd
}

// "pool.run" for "example.com/pool.run", and "pool/v2.run" for a later major version.
func lwShortName(function string) string {
	start := strings.LastIndex(function, "/") + 1
	if name := function[start:]; start > 0 && len(name) > 1 && name[0] == 'v' && '0' <= name[1] && name[1] <= '9' {
		start = strings.LastIndex(function[:start-1], "/") + 1
	}
	return function[start:]
}

// One without a test's label descends from init, TestMain or a timer, and is reported with no test.
func lwReportGoroutines(left []*lwGoroutine, verb string) {
	type cause struct {
		test, entry string
		creator     lwFrame
	}
	var causes []cause
	counts := map[cause]int64{}
	for _, g := range left {
		lwKnownGoroutines[strings.Clone(g.id)] = true
		c := cause{entry: g.entry(), creator: g.creator}
		if label := lwOwnLabel(g.label); label != nil {
			c.test, label.isDoubtful = label.test, label.isDoubtful || verb == "left"
		}
		if counts[c]++; counts[c] == 1 {
			causes = append(causes, c)
		}
	}
	for _, c := range causes {
		lwMark(verb+",type=goroutine,lang=go,count="+lwNumber(counts[c]), lwName(c.test),
			lwEscape(lwShortName(c.entry)),
			lwEscape(c.creator.function+"\t"+c.creator.file+"\t"+c.creator.line))
	}
}
