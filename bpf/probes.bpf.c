// All of leakwatch's kernel side, as one object. A program's name says when it is attached:
//   on_*      always; these hooks fire seldom
//   hot_*     only while a run is active
//   client_*  only while a job's docker or podman command is at work
//   walk_*    iterators, run when the agent asks
//   python_*  uprobes, on each Python in use
#include "death.bpf.h"
#include "pytest_variable.bpf.h"
#include "syscalls.bpf.h"
#include "test_threads.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";
