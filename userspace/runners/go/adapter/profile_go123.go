//go:build go1.23

package testing

import (
	"internal/profilerecord"
	"unsafe"
)

type lwStackRecord = profilerecord.StackRecord

func lwStackOf(record *lwStackRecord) []uintptr { return record.Stack }

//go:linkname lwGoroutineProfile runtime.pprof_goroutineProfileWithLabels
func lwGoroutineProfile(records []lwStackRecord, labels []unsafe.Pointer) (int, bool)
