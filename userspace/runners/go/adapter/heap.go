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
	spent        time.Duration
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

func lwIsWorthCollecting(growth int64, cycles uint64) bool {
	if growth >= lwLargeGrowth && growth >= lwHeap.liveBytes/4 {
		return true
	}
	isAffordable := lwHeap.spent < 100*time.Millisecond+time.Since(lwStartedAt)/30
	return growth >= lwSmallGrowth && isAffordable && !lwHasYoungHandle(cycles)
}

func lwCollect() (liveBytes int64) {
	began := time.Now()
	lwMark("collecting")
	runtime.GC()
	if liveBytes, _, _ = lwSampleHeap(); liveBytes-lwHeap.liveBytes >= lwSmallGrowth/8 {
		runtime.GC() // what is in a sync.Pool, or has a finalizer, survives one
		liveBytes, _, _ = lwSampleHeap()
	}
	lwMark("collected")
	lwHeap.spent += time.Since(began)
	return liveBytes
}

// Returns a marker's options: a reading, or nothing. `ran` is the test that has run since the last boundary.
func lwReadHeap(ran *lwLabel) string {
	bytes, cycles, isCollecting := lwSampleHeap()
	growth, earlier := bytes-lwHeap.liveBytes, lwHeap.earlierBytes
	if !isCollecting || lwHeap.liveBytes == 0 || !lwIsWorthCollecting(growth, cycles) {
		if lwHeap.earlierBytes = 0; growth > 0 {
			lwHeap.earlierBytes = growth
		}
		return ""
	}
	live := lwCollect()
	if ran != nil && live-lwHeap.liveBytes >= lwSmallGrowth/2 {
		ran.isDoubtful = true
	}
	lwHeap.liveBytes, lwHeap.earlierBytes = live, 0
	return ",heap=" + lwNumber(live) + ",earlier=" + lwNumber(earlier)
}
