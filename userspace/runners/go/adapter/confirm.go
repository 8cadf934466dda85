// --confirm. A repeat can panic or hang, so this process only lists its doubtful tests. Once it has exited,
// exec.sh runs the program again for each.

package testing

import (
	"os"
	"runtime"
	"strings"
	"syscall"
)

var (
	lwDoubtfulFile string // where to list them
	lwRepeated     string // the test that this process is there to repeat
)

// Through syscall, since go test records what a suite reads through os.
func lwReadConfirmSettings() {
	lwDoubtfulFile, _ = syscall.Getenv("LEAKWATCH_GO_DOUBTFUL")
	lwRepeated, _ = syscall.Getenv("LEAKWATCH_GO_REPEATED")
}

// The value of -test.run that selects this test alone.
func lwPatternFor(test string) string {
	var pattern strings.Builder
	for _, c := range test {
		if strings.ContainsRune(`\.+*?()|[]{}^$`, c) {
			pattern.WriteByte('\\')
		}
		pattern.WriteRune(c)
	}
	return "^" + strings.ReplaceAll(pattern.String(), "/", "$/^") + "$"
}

// A line for each: its name, its name in markers, and its pattern. None has a space.
func lwSaveDoubtfulTests() {
	var lines strings.Builder
	isListed := map[string]bool{}
	for _, block := range lwLabelBlocks {
		for _, label := range block {
			if label.isDoubtful && !isListed[label.test] {
				isListed[label.test] = true
				lines.WriteString(label.test + " " + lwName(label.test) + " " + lwPatternFor(label.test) + "\n")
			}
		}
	}
	if lwDoubtfulFile != "" {
		_ = os.WriteFile(lwDoubtfulFile, []byte(lines.String()), 0o600)
	}
}

// The caller holds lwLock.
func lwEndRepeat(outcome string) {
	lwLock.Unlock()
	left := lwSettle(func(label *lwLabel) bool { return label != nil && label.test == lwRepeated })
	lwLock.Lock()
	lwReportGoroutines(left, "left")
	runtime.GC()
	runtime.GC()
	live, _, _ := lwSampleHeap()
	lwMark("end,repeat,outcome="+outcome+",heap="+lwNumber(live), lwName(lwRepeated))
}
