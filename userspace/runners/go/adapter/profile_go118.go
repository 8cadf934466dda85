//go:build !go1.23

package testing

import (
	"runtime"
	"unsafe"
)

type lwStackRecord = runtime.StackRecord

func lwStackOf(record *lwStackRecord) []uintptr { return record.Stack() }

//go:linkname lwGoroutineProfile runtime/pprof.runtime_goroutineProfileWithLabels
func lwGoroutineProfile(records []lwStackRecord, labels []unsafe.Pointer) (int, bool)
