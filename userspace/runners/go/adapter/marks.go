package testing

import (
	"runtime"
	"strings"
	"syscall"
	"unsafe"
)

const (
	lwMaxNameBytes   = 1000
	lwMaxMarkerBytes = 4000
	lwHandlesSeen    = 256 // descriptors are handed out from the lowest
)

// The overlay is compiled for every system that Go builds for, and each gives Syscall its own type.
var lwSyscall, _ = any(syscall.Syscall).(func(trap, a, b, c uintptr) (uintptr, uintptr, syscall.Errno))

type lwCallNumbers struct{ faccessat, fcntl uintptr }

// Zero where there is no leakwatch to hear.
func lwCalls() lwCallNumbers {
	switch runtime.GOOS + "/" + runtime.GOARCH {
	case "linux/amd64":
		return lwCallNumbers{faccessat: 269, fcntl: 72}
	case "linux/arm64":
		return lwCallNumbers{faccessat: 48, fcntl: 25}
	}
	return lwCallNumbers{}
}

// A stack can move, so the path is passed from here. lwLock guards it.
var lwPath [lwMaxMarkerBytes + 1]byte

func lwMark(verb string, lines ...string) {
	size := copy(lwPath[:lwMaxMarkerBytes], "/dev/null/leakwatch/1/"+verb+"/"+strings.Join(lines, "\n"))
	lwPath[size] = 0
	if lwWatcherPath != "" {
		lwSendToWatcher(lwPath[:size+1])
		return
	}
	lwSyscall(lwCalls().faccessat, 0, uintptr(unsafe.Pointer(&lwPath)), 0)
}

// Package testing has already escaped whatever is not printable in a test's name.
func lwEscape(text string) string {
	return strings.ReplaceAll(text, "%", "%25")
}

// A test's name as markers spell it. The digest keeps apart names that differ only past the cut.
func lwName(name string) string {
	if len(name) <= lwMaxNameBytes {
		return lwEscape(name)
	}
	digest := uint32(0)
	for _, c := range name {
		digest = digest*31 + uint32(c)
	}
	return lwEscape(strings.ToValidUTF8(name[:lwMaxNameBytes-16], "")) + "…" + lwNumber(int64(digest))
}

func lwIsOpen(fd int) bool {
	const getFlags = 1
	_, _, failure := lwSyscall(lwCalls().fcntl, uintptr(fd), getFlags, 0)
	return failure == 0
}

func lwCountHandles() (count int) {
	for fd := 0; fd < lwHandlesSeen; fd++ {
		if lwIsOpen(fd) {
			count++
		}
	}
	return count
}
