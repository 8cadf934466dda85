#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "model/container_events.h"
#include "model/disk_events.h"
#include "model/malloc_heap.h"
#include "model/port_events.h"
#include "model/pressure.h"
#include "model/run_events.h"

// What the probes saw and the agent read, as plain values. A run's report follows from its events alone.
namespace leakwatch {

// Names a run to the probes while it is watched. 0 is no run.
using RunKey = std::uint32_t;

// What a process holds. Memory is anonymous, shared-memory and swapped-out bytes.
struct Levels {
  Bytes memory_bytes = 0;
  Bytes peak_bytes = 0;       // since its previous levels
  Bytes inherited_bytes = 0;  // the part that came with the fork
  Bytes shmem_bytes = 0;
  int handles = 0;
  int inherited_handles = 0;
  std::int64_t handle_limit = 0;
};

// What a process has used since it was first watched.
struct Usage {
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;
  Nanos cpu{};
  Nanos wait{};
  std::int64_t handles_opened = 0;
  std::int64_t handles_closed = 0;
};

struct Program {
  std::string path;
  std::vector<std::string> arguments;  // may hold secrets; empty for a process adopted from outside
  std::string title;
  unsigned uid = 0;
  std::uint32_t device = 0;
  std::uint64_t inode = 0;
  std::uint32_t mount_namespace = 0;
  std::vector<std::string> variables;  // NAME=value, of the few that runners name tests by
  std::string container;               // the id of the one that it runs in, if any
};

struct Handle {
  std::string kind;    // "file", "pipe", "tcp client", "eventfd"…
  std::string target;  // a path or an address, where it has one
  std::uint64_t inode = 0;
  OriginRef origin;
};

// Any process on the host, watched or not.
struct CensusRow {
  int pid = 0;
  int parent_pid = 0;
  std::uint64_t born_ns = 0;
  RunKey run = 0;
  unsigned uid = 0;
  int threads = 0;
  bool forked_only = false;  // it has not executed, so it may share its parent's pages
  Bytes memory_bytes = 0;
  Usage usage;  // only in a run
  std::string title;
  std::string program;    // without its folder
  std::string container;  // the id of the one that it runs in, if any
};

struct Forked {
  Levels levels;
  std::uint64_t born_ns = 0;
  int parent_pid = 0;
  int parent_tid = 0;
};

// With no run, it comes only while the agent is discovering.
struct Executed {
  Program program;
  Levels levels;
  std::uint64_t born_ns = 0;
  int parent_pid = 0;
};

// A process that was already running has joined a run.
struct Adopted : Executed {
  bool found = false;  // the probes began the run, on seeing this process start a test
};

struct Exited {
  Levels levels;
  Usage usage;
  Ending ending;
};

struct ThreadStarted {
  int creator_tid = 0;
};

struct ThreadEnded {
  bool with_its_process = false;
};

// A thread, other than the one that runs the tests, has shown what drives it.
struct ThreadWoke {
  bool handed_work = false;  // or else by its own clock
};

struct Renamed {
  std::string title;
};

struct LevelsMoved {
  Levels levels;
};

// One sample, standing for `bytes` of growth.
struct MemoryTaken {
  std::uint64_t address = 0;  // 0 until a MemoryRemapped places it
  Bytes bytes = 0;
  OriginRef origin;
};

// What was at `from` is now at `to`. Either may be empty.
struct MemoryRemapped {
  std::uint64_t from = 0;
  std::uint64_t from_bytes = 0;
  std::uint64_t to = 0;
  std::uint64_t to_bytes = 0;
};

// A descriptor was open at a boundary. The event's tid is the thread that opened it, or 0.
struct HandleSeen {
  int fd = 0;
  Handle handle;
  Nanos open_for{};  // by the time of this event; 0 where that is unknown
};

struct HandleGone {
  int fd = 0;
};

// The children that have ended and not been waited for.
struct Zombies {
  std::vector<int> pids;
};

enum class Channel { marker, pytest_environment, output, thread_named, thread_ending };
constexpr auto names(Channel) {
  return std::array{"marker", "pytest_environment", "output", "thread_named", "thread_ending"};
}

// A moment at which a test may begin or end. Its handles and zombies have just been reported.
struct Boundary {
  Levels levels;
  Usage usage;
  Bytes code_bytes = 0;
  int caller_pid = 0;
  Channel channel = Channel::marker;
  std::string text;                // raw bytes
  bool release_under_way = false;  // another thread is unmapping, and its MemoryRemapped is yet to come
  MallocHeap malloc_heap;
};

// Memory that can outlive every process was created.
struct SharedObjectCreated {
  std::string path;  // of a file in tmpfs, as raw bytes; empty for a System V segment
  std::uint32_t device = 0;
  std::uint64_t id = 0;  // its inode, or the segment's id
};

enum class LimitedCall { open, fork, inotify_init, inotify_watch };
constexpr auto names(LimitedCall) { return std::array{"open", "fork", "inotify_init", "inotify_watch"}; }

struct LimitHit {
  Levels levels;
  LimitedCall call = LimitedCall::open;
  int error = 0;
};

// The kernel, earlyoom or systemd-oomd killed a process, anywhere on the host.
struct MemoryKill {
  CensusRow victim;
  CensusRow actor;  // asked the kernel for memory, or is the daemon
  bool by_daemon = false;
};

// The probes have stopped a process that grew past its run's ceiling.
struct CeilingPassed {
  bool killed = false;  // it went on growing after that
};

// The rest come from the agent's own readings.
struct UsageRead {
  Usage usage;
};

struct SharingMeasured {
  Bytes still_inherited_bytes = 0;  // anonymous pages that it has not copied yet
  Bytes shmem_share_bytes = 0;      // its proportional share of its shared memory
};

struct CgroupSample {
  std::string path;
  MemorySample sample;
  std::set<RunKey> runs;  // that have a process in it
};

// This and the next tell of the host, and belong to no run.
struct MemorySampled {
  HostMemory host;
  std::optional<std::vector<CgroupSample>> cgroups;  // those with a limit; absent if they were not read
};

// What runs hold in tmpfs and System V segments, by test. Runs that have ended are included.
struct SharedMemorySampled {
  std::vector<Party> holders;
};

struct Event {
  using What = std::variant<
      // Of one process.
      Forked, Executed, Adopted, Exited, ThreadStarted, ThreadEnded, ThreadWoke, Renamed, LevelsMoved,
      MemoryTaken, MemoryRemapped, HandleSeen, HandleGone, Zombies, Boundary, SharedObjectCreated, LimitHit,
      MemoryKill, CeilingPassed, UsageRead, SharingMeasured,
      // Of a run.
      RunBegan, RunDescribed, RunResumed, EarlierTests, LeftRun, TestTableFull, EventsLost, LimitRead,
      GuardReported, ProcessesKilled, CommandEnded, RunEnded, OwnerNamed, SharedMemoryLeft, OriginNamed,
      MemoryRoomRead,
      // Of files and ports.
      FileCreated, SpaceRefused, DiskFilled, DiskSampled, FilesLeft, PortBound, PortsTaken, PortRefused,
      PortHolderRead,
      // Of containers.
      ContainerRequested, ContainerCgroupChanged, PeerConnected, ContainerStarted, ContainerDescribed,
      ContainerSampled, ContainerEnded, ContainerKilled,
      // Of the host.
      MemorySampled, SharedMemorySampled>;

  Nanos time{};
  RunKey run = 0;
  int pid = 0;
  int tid = 0;
  What what;
};

}  // namespace leakwatch
