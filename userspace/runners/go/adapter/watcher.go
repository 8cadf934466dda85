package testing

import (
	"runtime"
	"syscall"
	"unsafe"
)

// This file carries markers to a watcher in basic mode, which has no probes to hear them. See
// docs/basic-mode.md. Package testing may not import net, so it makes the system calls itself.

const lwPatienceSeconds = 10

var lwSyscall6, _ = any(syscall.Syscall6).(func(trap, a, b, c, d, e, f uintptr) (uintptr, uintptr, syscall.Errno))

type lwSocketCallNumbers struct{ socket, setsockopt, connect, sendto, recvfrom, close uintptr }

func lwSocketCalls() lwSocketCallNumbers {
	if runtime.GOARCH == "arm64" {
		return lwSocketCallNumbers{198, 208, 203, 206, 207, 57}
	}
	return lwSocketCallNumbers{41, 54, 42, 44, 45, 3}
}

// A stack can move, so all that the kernel is given is here. lwLock guards it.
var lwWatcher struct {
	hasTried bool
	isHeard  bool
	fd       uintptr
	address  struct {
		family uint16
		path   [108]byte
	}
	patience struct{ seconds, microseconds int64 }
	message  [lwMaxMarkerBytes + 32]byte
}

// Read before any test can change it.
var lwWatcherPath, _ = syscall.Getenv("LEAKWATCH_MARKER_SOCKET")

func lwConnect() bool {
	const unix, streamClosedOnExec, socketLevel, receiveTimeout, sendTimeout = 1, 0x80001, 1, 20, 21
	calls, w := lwSocketCalls(), &lwWatcher
	fd, _, failure := lwSyscall(calls.socket, unix, streamClosedOnExec, 0)
	if failure != 0 {
		return false
	}
	w.fd, w.address.family, w.patience.seconds = fd, unix, lwPatienceSeconds
	copy(w.address.path[:len(w.address.path)-1], lwWatcherPath)
	for _, option := range []uintptr{receiveTimeout, sendTimeout} {
		lwSyscall6(calls.setsockopt, fd, socketLevel, option, uintptr(unsafe.Pointer(&w.patience)), unsafe.Sizeof(w.patience), 0)
	}
	if _, _, failure = lwSyscall(calls.connect, fd, uintptr(unsafe.Pointer(&w.address)), unsafe.Sizeof(w.address)); failure != 0 {
		lwSyscall(calls.close, fd, 0, 0)
	}
	return failure == 0
}

// The runtime's own signals interrupt a call that has a time limit.
func lwTransfer(call uintptr, size int, flags uintptr) bool {
	const interrupted, mostInterruptions = 4, 1000
	for tries := 0; tries < mostInterruptions; tries++ {
		done, _, failure := lwSyscall6(call, lwWatcher.fd, uintptr(unsafe.Pointer(&lwWatcher.message)), uintptr(size), flags, 0, 0)
		if failure != interrupted {
			return failure == 0 && done == uintptr(size)
		}
	}
	return false
}

// It returns when the watcher has looked at this process.
func lwSendToWatcher(path []byte) {
	const noSignal = 0x4000
	calls, w := lwSocketCalls(), &lwWatcher
	if !w.hasTried {
		w.hasTried, w.isHeard = true, lwConnect()
	}
	if !w.isHeard {
		return
	}
	size := copy(w.message[:], "0 "+lwNumber(int64(w.fd))+" ")
	size += copy(w.message[size:], path)
	if w.isHeard = lwTransfer(calls.sendto, size, noSignal) && lwTransfer(calls.recvfrom, 1, 0); !w.isHeard {
		lwSyscall(calls.close, w.fd, 0, 0)
	}
}
