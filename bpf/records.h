// What crosses between the probes and user space. Every pid is as the agent's namespace numbers it.
#pragma once

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

enum {
  LW_MAX_RUNS = 1024,
  LW_MAX_PROCESSES = 32768,
  LW_MAX_TEXT = 4096,  // of a boundary
  LW_MAX_ARGUMENTS = 3072,
  LW_MAX_PATH = 1024,
  LW_MAX_NAME = 256,
  LW_MAX_ZOMBIES = 384,
  LW_MAX_SYSCALL = 512,
  LW_TITLE_BYTES = 16,
  LW_MAX_PHRASES = 24,
  LW_MAX_WANTED_VARIABLES = 4,
  LW_MAX_VARIABLE = 512,
  LW_MAX_OVERHEARD = 16,
  LW_PORTS_PER_SAMPLE = 8,
  LW_CGROUP_NAME_BYTES = 96,
  LW_MAX_CGROUP_PATH = 512,
  LW_MAX_REQUEST_PATH = 256,
  LW_UNIX_PATH_BYTES = 108,
  LW_PROGRAM_BYTES = 32,  // its name, without the folder
};

// Each of a burst of execs outside runs wakes the agent, and from then on one in this time does.
#define LW_EXEC_WAKEUP_COST_NS 10000000LL
#define LW_EXEC_WAKEUP_BURST_NS (50 * LW_EXEC_WAKEUP_COST_NS)

// Runs that the probes start by themselves have keys from here up; the agent's are below.
#define LW_FIRST_FOUND_RUN 0x80000000u

enum lw_loss {
  LW_LOSS_RING_FULL,
  LW_LOSS_FLOOD,  // the run had more than its share of a crowded ring
  LW_LOSS_PROCESS_TABLE_FULL,
  LW_LOSS_HANDLE_TABLE_FULL,
  LW_LOSS_NO_KERNEL_MEMORY,
  LW_LOSS_DETAIL,  // a record of a file or a port gave way
  LW_LOSS_COUNT,
};

// The value of the `runs` map. The totals move a step at a time, with the records.
struct lw_run {
  __s64 memory_bytes;
  __s64 handles;
  __s64 handle_chunks;  // its share of the table that follows descriptors
  __u64 lost[LW_LOSS_COUNT];
  __u64 backlog_bytes;  // written to the ring since `backlog_from`
  __u64 backlog_from;
  __u64 ports_taken;
};

// What a system call can mean to us. The agent fills in the table, from this machine's numbers.
enum lw_call {
  LW_CALL_IGNORED,
  LW_CALL_ACCESS,
  LW_CALL_ACCESS_AT,
  LW_CALL_OPEN,  // from here to LW_CALL_RENAME_AT, calls that may put a name in a folder
  LW_CALL_OPEN_AT,
  LW_CALL_CREATE,  // these two open, with no flags in a register
  LW_CALL_CREATE_AT,
  LW_CALL_MKDIR,
  LW_CALL_MKDIR_AT,
  LW_CALL_RENAME,
  LW_CALL_RENAME_AT,
  LW_CALL_NEW_FD,
  LW_CALL_INOTIFY_INIT,
  LW_CALL_INOTIFY_WATCH,
  LW_CALL_FCNTL,
  LW_CALL_PIPE,
  LW_CALL_SOCKET_PAIR,
  LW_CALL_DUP_ONTO,
  LW_CALL_CLOSE,
  LW_CALL_CLOSE_RANGE,
  LW_CALL_FORK,
  LW_CALL_MMAP,  // from here to LW_CALL_BRK, calls that may release memory
  LW_CALL_MUNMAP,
  LW_CALL_MREMAP,
  LW_CALL_MADVISE,
  LW_CALL_BRK,
  LW_CALL_SHMGET,
  LW_CALL_BIND,
  LW_CALL_LISTEN,
  LW_CALL_CONNECT,
  LW_CALL_WRITE,
  LW_CALL_WRITE_VECTOR,
  LW_CALL_SEND,
  LW_CALL_SEND_MESSAGE,
  LW_CALL_STORE,  // any other that needs room for the file in its first argument
  LW_CALL_COPY,   // or in its third
  LW_CALL_FUTEX,  // from here on, calls that wait
  LW_CALL_SLEEP,
  LW_CALL_POLL,
  LW_CALL_RECEIVE,
};

// What a runner may print, by its first eight bytes.
struct lw_phrases {
  __u64 words[LW_MAX_PHRASES];  // the unused are 0, and come last
  __u64 opens_test_threads;
  __u8 first_bytes[256];  // whether any begins with this byte
};

enum lw_type {
  LW_FORKED,
  LW_EXECUTED,
  LW_ADOPTED,
  LW_EXITED,
  LW_THREAD_STARTED,
  LW_THREAD_ENDED,
  LW_THREAD_WOKE,
  LW_RENAMED,
  LW_LEVELS,
  LW_MEMORY_TAKEN,
  LW_MEMORY_REMAPPED,
  LW_HANDLE_SEEN,
  LW_HANDLE_GONE,
  LW_ZOMBIES,
  LW_BOUNDARY,
  LW_SHARED_FILE,
  LW_SHARED_SEGMENT,
  LW_LIMIT_HIT,
  LW_MEMORY_KILL,
  LW_CEILING_PASSED,  // an lw_number: whether the process was killed, not just stopped
  LW_LEFT_RUN,
  LW_CGROUP_CHANGED,
  LW_CONTAINER_REQUEST,
  LW_PEER_CONNECTED,  // an lw_number: the IPv4 address, and then 16 bits of port
  LW_PORTS_TAKEN,     // an lw_number: the network namespace
  LW_PORT_BOUND,      // these two are an lw_port
  LW_PORT_REFUSED,
  LW_FILE_CREATED,  // from here on, an lw_file
  LW_FOLDER_CREATED,
  LW_FILE_RENAMED,
  LW_WRITE_REFUSED,  // from here on, for want of room
  LW_CREATE_REFUSED,
  LW_FAULT_REFUSED,
};

struct lw_header {
  __u64 time_ns;
  __u32 type;
  __u32 run;  // 0 for a process that belongs to none
  __u32 pid;
  __u32 tid;
};

// What a process holds now.
struct lw_levels {
  __s64 memory_bytes;
  __s64 peak_bytes;       // since its previous record of levels
  __s64 inherited_bytes;  // the part of memory_bytes that came with the fork
  __s64 shmem_bytes;
  __s32 handles;
  __s32 inherited_handles;
  __u64 handle_limit;
};

// What a process has used since it was tagged.
struct lw_usage {
  __u64 minor_faults;
  __u64 major_faults;
  __u64 cpu_ns;
  __u64 wait_ns;
  __u64 handles_opened;
  __u64 handles_closed;
};

struct lw_forked {
  struct lw_header header;
  struct lw_levels levels;
  __u64 born_ns;
  __u32 parent_pid;
  __u32 parent_tid;
};

// LW_EXECUTED and LW_ADOPTED. `text` is a path as lw_handle_seen has it, then the arguments,
// then any variables that runners name tests by.
struct lw_program {
  struct lw_header header;
  struct lw_levels levels;
  __u64 born_ns;
  __u64 inode;
  __u32 device;
  __u32 mount_namespace;
  __u32 parent_pid;
  __u32 uid;
  __u32 path_bytes;
  __u32 argument_bytes;
  __u32 found;  // the probes began this run, on seeing a test start
  char title[LW_TITLE_BYTES];
  char cgroup[LW_CGROUP_NAME_BYTES];  // the name of one that may be its container's
  char text[LW_MAX_PATH + LW_MAX_ARGUMENTS];
};

struct lw_sender {
  __u32 signal;
  __u32 pid;
  char program[LW_PROGRAM_BYTES];
};

struct lw_exited {
  struct lw_header header;
  struct lw_levels levels;
  struct lw_usage usage;
  struct lw_sender sender;  // of the last signal that a process sent it
  __u32 wait_status;
  __u32 oom_killed;
  __u32 fatal_tid;  // the thread that raised that signal itself, or that called exit; else 0
  __u32 unused;
};

// LW_THREAD_STARTED: the creator's tid. LW_THREAD_ENDED: whether its whole process was ending.
// LW_THREAD_WOKE: whether it was handed work. LW_HANDLE_GONE: the descriptor. LW_SHARED_SEGMENT: its id.
struct lw_number {
  struct lw_header header;
  __u64 value;
};

struct lw_renamed {
  struct lw_header header;
  char title[LW_TITLE_BYTES];
};

struct lw_levels_moved {
  struct lw_header header;
  struct lw_levels levels;
};

struct lw_memory_taken {
  struct lw_header header;
  __u64 address;  // 0 until the call that is filling the memory returns
  __s64 bytes;
};

// What was at `from` is now at `to`. Either may be empty.
struct lw_memory_remapped {
  struct lw_header header;
  __u64 from, from_bytes;
  __u64 to, to_bytes;
};

struct lw_socket {
  __u16 family, type, protocol;
  __u8 listening, accepted;
  __u16 local_port, peer_port;
  __u8 local[16], peer[16];
};

// LW_HANDLE_SEEN and LW_SHARED_FILE. `path` holds its names leaf first, each ended by a NUL, and
// then "/" if the walk reached the root. For a Unix socket it is the address.
struct lw_handle_seen {
  struct lw_header header;  // tid is the thread that opened it, or 0
  __u64 inode;
  __u32 device;
  __u32 filesystem;  // its magic number
  __u32 fd;
  __u16 mode;
  __u16 links;
  struct lw_socket socket;
  char path[LW_MAX_PATH];
};

// `text` is a path as lw_handle_seen has it, then any path that a system call was given from there.
struct lw_file {
  struct lw_header header;
  __u64 inode;  // 0 unless the file was open, as is the device
  __u32 device;
  __u32 mount_namespace;
  __u32 base_bytes;
  char text[2 * LW_MAX_PATH];
};

struct lw_port {
  struct lw_header header;
  __u64 inode;
  __u32 network;
  __s32 time_wait;  // how many sockets of that network are in TIME_WAIT
  __u16 call, family, protocol, port;
  __u8 address[16];
};

struct lw_cgroup_changed {
  struct lw_header header;
  __u32 is_populated;
  char path[LW_MAX_CGROUP_PATH];
};

// The path of an HTTP request, and the Unix socket that it was sent to.
struct lw_container_request {
  struct lw_header header;
  __u32 server_uid;
  char server[LW_UNIX_PATH_BYTES];
  char path[LW_MAX_REQUEST_PATH + 8];
};

struct lw_zombies {
  struct lw_header header;
  __u32 pids[LW_MAX_ZOMBIES];
};

enum lw_channel {
  LW_CHANNEL_MARKER,        // the path after the marker's prefix
  LW_CHANNEL_PYTEST_ENV,    // the value of PYTEST_CURRENT_TEST, or nothing when it is unset
  LW_CHANNEL_OUTPUT,        // the start of a write to stdout or stderr
  LW_CHANNEL_THREAD_NAMED,  // a test's own thread has begun; the text is its name
  LW_CHANNEL_THREAD_ENDING,
};

// In the order of MallocHeap::State, which explains them.
enum lw_heap_state {
  LW_HEAP_NOT_READ,
  LW_HEAP_READ,
  LW_HEAP_PARTLY_READ,
  LW_HEAP_SKIPPED,
  LW_HEAP_EMPTY,
  LW_HEAP_NOT_FOUND,
  LW_HEAP_SANITIZED,
};

struct lw_malloc_heap {
  __u64 live_bytes;
  __u64 pool_bytes;
  __u32 state;
};

// A moment at which a test may begin or end. The handles and zombies of that moment precede it.
struct lw_boundary {
  struct lw_header header;
  struct lw_levels levels;
  struct lw_usage usage;
  struct lw_malloc_heap malloc_heap;
  __s64 code_bytes;
  __u32 channel;
  __u32 caller_pid;  // differs from the header's where a child marks for its parent
  __u32 release_under_way;
  char text[LW_MAX_TEXT] __attribute__((aligned(8)));
};

struct lw_limit_hit {
  struct lw_header header;
  struct lw_levels levels;
  __u32 call;
  __u32 error;
};

// Any process on the host. The task iterator writes one for each.
struct lw_census_row {
  struct lw_usage usage;  // all 0 outside a run
  __s64 memory_bytes;
  __u64 born_ns;
  __u32 pid;
  __u32 parent_pid;
  __u32 run;
  __u32 uid;
  __u32 threads;
  __u32 forked_only;  // it has not executed, so it may share its parent's pages
  char title[LW_TITLE_BYTES];
  char program[LW_PROGRAM_BYTES];
  char cgroup[LW_CGROUP_NAME_BYTES];  // as lw_program has it
};

struct lw_memory_kill {
  struct lw_header header;
  struct lw_census_row victim;
  struct lw_census_row actor;  // asked for the memory, or is the daemon that killed
  __u32 by_daemon;
};
