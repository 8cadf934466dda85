// A goroutine inherits its creator's profiler labels, through any number of goroutines that have since
// ended. So each test gets an empty set of labels, whose address tells whose a goroutine is.

package testing

import (
	"time"
	"unsafe"
)

type lwLabel struct {
	empty      [8]uintptr // what runtime/pprof sees: a nil map, or a nil slice
	test       string
	outermost  *lwLabel // of the top-level test that it is in, or its own
	endedAt    time.Time
	isDoubtful bool
}

//go:linkname lwSetLabel runtime/pprof.runtime_setProfLabel
func lwSetLabel(label unsafe.Pointer)

//go:linkname lwGetLabel runtime/pprof.runtime_getProfLabel
func lwGetLabel() unsafe.Pointer

// In blocks, so that an address tells ours from the suite's own labels. lwLock guards them.
var lwLabelBlocks [][]lwLabel

func lwNewLabel(test string) *lwLabel {
	const blockSize = 256
	if test == lwRepeated {
		test = lwRepeated // keeping another copy for each repeat would look like growth
	} else if lwRepeated != "" {
		test = ""
	}
	last := len(lwLabelBlocks) - 1
	if last < 0 || len(lwLabelBlocks[last]) == cap(lwLabelBlocks[last]) {
		lwLabelBlocks = append(lwLabelBlocks, make([]lwLabel, 0, blockSize))
		last++
	}
	lwLabelBlocks[last] = append(lwLabelBlocks[last], lwLabel{test: test})
	return &lwLabelBlocks[last][len(lwLabelBlocks[last])-1]
}

// Nil for a label that is not a test's. The latest are the likeliest.
func lwOwnLabel(address unsafe.Pointer) *lwLabel {
	for i := len(lwLabelBlocks) - 1; i >= 0; i-- {
		block := lwLabelBlocks[i]
		index := (uintptr(address) - uintptr(unsafe.Pointer(&block[0]))) / unsafe.Sizeof(block[0])
		if index < uintptr(len(block)) {
			return &block[index]
		}
	}
	return nil
}
