// Reads the live heap, which takes a collection. One is forced only where the heap has grown.

package testing

import (
	"runtime"
	"runtime/metrics"
	"time"
)

const (
	lwSmallGrowth = 512 << 10
	lwLargeGrowth = 8 << 20
)

var lwHeap struct {
	liveBytes    int64 // at the last reading
	earlierBytes int64 // the growth since then, garbage included, up to the previous boundary
	firstBytes   int64
	lastRise     int64
	isUnsettled  bool
	spent        time.Duration // on readings that could have been skipped
	handles      [lwHandlesSeen]lwHandleAge
}

type lwHandleAge struct {
	isOpen       bool
	trustedCycle uint64 // from this collection on, it has survived one
}

var lwHeapSamples = []metrics.Sample{
	{Name: "/memory/classes/heap/objects:bytes"},
	{Name: "/gc/cycles/total:gc-cycles"},
	{Name: "/gc/heap/goal:bytes"},
}

func lwSampleHeap() (bytes int64, cycles uint64, isCollecting bool) {
	metrics.Read(lwHeapSamples)
	var values [3]uint64
	for i, sample := range lwHeapSamples {
		if sample.Value.Kind() != metrics.KindUint64 {
			return 0, 0, false
		}
		values[i] = sample.Value.Uint64()
	}
	return int64(values[0]), values[1], values[2] < 1<<50 // the goal is boundless under GOGC=off
}

func lwStartHeapReadings() {
	for fd := range lwHeap.handles {
		lwHeap.handles[fd] = lwHandleAge{isOpen: lwIsOpen(fd)}
	}
	if _, _, isCollecting := lwSampleHeap(); isCollecting {
		runtime.GC()
		lwHeap.liveBytes, _, _ = lwSampleHeap()
		lwHeap.firstBytes = lwHeap.liveBytes
		lwMark("reading,heap=" + lwNumber(lwHeap.liveBytes))
	}
}

// A collection closes the files that nothing refers to, which could let a later test pass.
func lwHasYoungHandle(cycles uint64) (found bool) {
	for fd := range lwHeap.handles {
		age := &lwHeap.handles[fd]
		wasOpen := age.isOpen
		if age.isOpen = lwIsOpen(fd); age.isOpen && !wasOpen {
			age.trustedCycle = cycles + 1
		}
		found = found || age.isOpen && cycles < age.trustedCycle
	}
	return found
}

// The runtime would collect about now by itself.
func lwIsLargeGrowth(growth int64) bool {
	return growth >= lwLargeGrowth && growth >= lwHeap.liveBytes/4
}

// What was let go of shows only in a collection, until which the test that took it would seem to keep it.
func lwSeemsToKeepMemory() bool { return lwHeap.liveBytes-lwHeap.firstBytes >= lwLargeGrowth/2 }

// While readings find memory kept they go on, in steps that lengthen as the heap grows.
func lwIsWorthReading(growth int64, cycles uint64, hasTestRun bool) bool {
	budget := 100*time.Millisecond + time.Since(lwStartedAt)/30
	isFollowingALeak := lwHeap.lastRise >= lwSmallGrowth && growth >= lwHeap.liveBytes/256
	forGrowth := growth >= lwSmallGrowth && (lwHeap.spent < budget || isFollowingALeak)
	forRelease := hasTestRun && lwSeemsToKeepMemory() && lwHeap.spent < budget/2
	return (forGrowth || forRelease) && !lwHasYoungHandle(cycles)
}

// A handle that another running test closes meanwhile must not be taken for a finalizer's.
func lwCollect(isAlone bool) (liveBytes int64) {
	if isAlone {
		lwMark("collecting")
		defer lwMark("collected")
	}
	runtime.GC()
	if liveBytes, _, _ = lwSampleHeap(); liveBytes-lwHeap.liveBytes >= lwSmallGrowth/8 {
		runtime.GC() // what is in a sync.Pool, or has a finalizer, survives one
		liveBytes, _, _ = lwSampleHeap()
	}
	return liveBytes
}

// Returns a marker's options: a reading, or nothing. `ran` is the test that has run since the last boundary.
// While tests run side by side the heap holds what they are in the middle of, so only large growth is read.
// What such a reading counted may be garbage later, so the next test to run alone takes another.
func lwReadHeap(ran *lwLabel, isAlone bool) string {
	bytes, cycles, isCollecting := lwSampleHeap()
	growth, earlier := bytes-lwHeap.liveBytes, lwHeap.earlierBytes
	isDue := lwIsLargeGrowth(growth) || isAlone && lwHeap.isUnsettled
	if !isCollecting || lwHeap.liveBytes == 0 || !(isDue || isAlone && lwIsWorthReading(growth, cycles, ran != nil)) {
		if lwHeap.earlierBytes = 0; growth > 0 {
			lwHeap.earlierBytes = growth
		}
		return ""
	}
	began := time.Now()
	live := lwCollect(isAlone)
	if !isDue {
		lwHeap.spent += time.Since(began)
	}
	lwHeap.lastRise, lwHeap.liveBytes = live-lwHeap.liveBytes, live
	lwHeap.earlierBytes, lwHeap.isUnsettled = 0, !isAlone
	if ran != nil && lwHeap.lastRise >= lwSmallGrowth/2 {
		ran.isDoubtful = true
	}
	return ",heap=" + lwNumber(live) + ",earlier=" + lwNumber(earlier)
}

func lwReadLastHeap() string {
	lwHeap.isUnsettled = lwHeap.isUnsettled || lwSeemsToKeepMemory()
	return lwReadHeap(nil, true)
}
