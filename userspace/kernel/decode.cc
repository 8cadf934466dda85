#include "kernel/decode.h"

#include <sys/wait.h>

#include <cstddef>
#include <cstring>

#include "kernel/decode_containers.h"
#include "kernel/decode_resources.h"
#include "kernel/describe_handle.h"
#include "model/container_id.h"
#include "model/text.h"

namespace leakwatch {
namespace {

using What = decltype(Event::what);

template <typename Record>
const Record& as(std::string_view bytes) {
  return *reinterpret_cast<const Record*>(bytes.data());
}

template <std::size_t Size>
std::string text_of(const char (&field)[Size]) {
  return repair_utf8({field, strnlen(field, Size)});
}

Levels levels_of(const lw_levels& levels) {
  return {levels.memory_bytes,
          levels.peak_bytes,
          levels.inherited_bytes,
          levels.shmem_bytes,
          levels.handles,
          levels.inherited_handles,
          static_cast<std::int64_t>(std::min<__u64>(levels.handle_limit, INT64_MAX))};
}

MallocHeap malloc_heap_of(const lw_malloc_heap& heap) {
  constexpr __u64 kMostBytes = __u64{1} << 44;  // the figures come from the process's own memory
  if (heap.pool_bytes > kMostBytes || heap.live_bytes > kMostBytes) return {};
  return {static_cast<MallocHeap::State>(heap.state), static_cast<Bytes>(heap.live_bytes),
          static_cast<Bytes>(heap.pool_bytes)};
}

Usage usage_of(const lw_usage& usage) {
  const auto count = [](__u64 value) { return static_cast<std::int64_t>(value); };
  return {count(usage.minor_faults), count(usage.major_faults),   Nanos(usage.cpu_ns),
          Nanos(usage.wait_ns),      count(usage.handles_opened), count(usage.handles_closed)};
}

Ending ending_of(const lw_exited& record) {
  const auto status = static_cast<int>(record.wait_status);
  const bool has_thread = record.fatal_tid != 0 && !record.oom_killed;
  const std::optional<int> tid = has_thread ? std::optional<int>(record.fatal_tid) : std::nullopt;
  if (!WIFSIGNALED(status)) return {.kind = EndingKind::exited, .status = WEXITSTATUS(status), .tid = tid};

  Ending ending{record.oom_killed ? EndingKind::oom_killed : EndingKind::signaled, std::nullopt,
                WTERMSIG(status)};
  ending.tid = tid;
  if (!record.oom_killed && static_cast<int>(record.sender.signal) == ending.signal) {
    ending.sender = text_of(record.sender.program);
    if (record.sender.pid != 0) ending.sender_pid = record.sender.pid;
  }
  return ending;
}

Executed executed_of(std::string_view bytes) {
  const auto& record = as<lw_program>(bytes);
  const std::string_view text = bytes.substr(offsetof(lw_program, text));
  Program program{.path = repair_utf8(join_path(text.substr(0, record.path_bytes))),
                  .title = text_of(record.title),
                  .uid = record.uid,
                  .device = record.device,
                  .inode = record.inode,
                  .mount_namespace = record.mount_namespace,
                  .container = std::string(container_id_in(text_of(record.cgroup)))};
  for (const auto word : split(text.substr(record.path_bytes, record.argument_bytes), '\0'))
    program.arguments.push_back(repair_utf8(word));
  for (const auto entry : split(text.substr(record.path_bytes + record.argument_bytes), '\0'))
    program.variables.push_back(repair_utf8(entry));
  return {std::move(program), levels_of(record.levels), record.born_ns, static_cast<int>(record.parent_pid)};
}

LimitedCall limited_call_of(std::uint32_t call) {
  switch (call) {
    case LW_CALL_FORK: return LimitedCall::fork;
    case LW_CALL_INOTIFY_INIT: return LimitedCall::inotify_init;
    case LW_CALL_INOTIFY_WATCH: return LimitedCall::inotify_watch;
    default: return LimitedCall::open;
  }
}

std::optional<What> decode_body(std::string_view bytes) {
  const auto number = [&] { return static_cast<int>(as<lw_number>(bytes).value); };
  switch (as<lw_header>(bytes).type) {
    case LW_FORKED: {
      const auto& record = as<lw_forked>(bytes);
      return Forked{levels_of(record.levels), record.born_ns, static_cast<int>(record.parent_pid),
                    static_cast<int>(record.parent_tid)};
    }
    case LW_EXECUTED: return executed_of(bytes);
    case LW_ADOPTED: return Adopted{executed_of(bytes), as<lw_program>(bytes).found != 0};
    case LW_EXITED: {
      const auto& record = as<lw_exited>(bytes);
      return Exited{levels_of(record.levels), usage_of(record.usage), ending_of(record)};
    }
    case LW_THREAD_STARTED: return ThreadStarted{number()};
    case LW_THREAD_ENDED: return ThreadEnded{number() != 0};
    case LW_THREAD_WOKE: return ThreadWoke{number() != 0};
    case LW_RENAMED: return Renamed{text_of(as<lw_renamed>(bytes).title)};
    case LW_LEVELS: return LevelsMoved{levels_of(as<lw_levels_moved>(bytes).levels)};
    case LW_MEMORY_TAKEN: {
      const auto& record = as<lw_memory_taken>(bytes);
      return MemoryTaken{record.address, record.bytes};
    }
    case LW_MEMORY_REMAPPED: {
      const auto& record = as<lw_memory_remapped>(bytes);
      return MemoryRemapped{record.from, record.from_bytes, record.to, record.to_bytes};
    }
    case LW_HANDLE_SEEN: {
      const auto& record = as<lw_handle_seen>(bytes);
      return HandleSeen{static_cast<int>(record.fd),
                        describe_handle(record, bytes.substr(offsetof(lw_handle_seen, path)))};
    }
    case LW_HANDLE_GONE: return HandleGone{number()};
    case LW_ZOMBIES: {
      const __u32* pids = as<lw_zombies>(bytes).pids;
      const std::size_t count = (bytes.size() - offsetof(lw_zombies, pids)) / sizeof *pids;
      return Zombies{{pids, pids + count}};
    }
    case LW_BOUNDARY: {
      const auto& record = as<lw_boundary>(bytes);
      return Boundary{levels_of(record.levels),
                      usage_of(record.usage),
                      record.code_bytes,
                      static_cast<int>(record.caller_pid),
                      static_cast<Channel>(record.channel),
                      std::string(bytes.substr(offsetof(lw_boundary, text))),
                      record.release_under_way != 0,
                      malloc_heap_of(record.malloc_heap)};
    }
    case LW_SHARED_FILE: {
      const auto& record = as<lw_handle_seen>(bytes);
      return SharedObjectCreated{join_path(bytes.substr(offsetof(lw_handle_seen, path))), record.device,
                                 record.inode};
    }
    case LW_SHARED_SEGMENT: return SharedObjectCreated{.id = as<lw_number>(bytes).value};
    case LW_LIMIT_HIT: {
      const auto& record = as<lw_limit_hit>(bytes);
      return LimitHit{levels_of(record.levels), limited_call_of(record.call), static_cast<int>(record.error)};
    }
    case LW_MEMORY_KILL: {
      const auto& record = as<lw_memory_kill>(bytes);
      return MemoryKill{decode_census_row(record.victim), decode_census_row(record.actor),
                        record.by_daemon != 0};
    }
    case LW_CEILING_PASSED: return CeilingPassed{number() != 0};
    case LW_LEFT_RUN: return LeftRun{};
    case LW_CGROUP_CHANGED: return decode_cgroup_change(bytes);
    case LW_CONTAINER_REQUEST: return decode_container_request(bytes);
    case LW_PEER_CONNECTED: return decode_peer(as<lw_number>(bytes).value);
    case LW_PORTS_TAKEN:
      return PortsTaken{static_cast<std::uint32_t>(as<lw_number>(bytes).value), LW_PORTS_PER_SAMPLE};
    case LW_PORT_BOUND:
    case LW_PORT_REFUSED: return decode_port_record(bytes);
    case LW_FILE_CREATED:
    case LW_FOLDER_CREATED:
    case LW_FILE_RENAMED:
    case LW_WRITE_REFUSED:
    case LW_CREATE_REFUSED:
    case LW_FAULT_REFUSED: return decode_file_record(bytes);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Event> decode_record(std::string_view bytes) {
  auto what = decode_body(bytes);
  if (!what) return std::nullopt;
  const auto& header = as<lw_header>(bytes);
  return Event{Nanos(header.time_ns), header.run, static_cast<int>(header.pid), static_cast<int>(header.tid),
               std::move(*what)};
}

CensusRow decode_census_row(const lw_census_row& row) {
  return {.pid = static_cast<int>(row.pid),
          .parent_pid = static_cast<int>(row.parent_pid),
          .born_ns = row.born_ns,
          .run = row.run,
          .uid = row.uid,
          .threads = static_cast<int>(row.threads),
          .forked_only = row.forked_only != 0,
          .memory_bytes = std::max<Bytes>(row.memory_bytes, 0),
          .usage = usage_of(row.usage),
          .title = text_of(row.title),
          .program = text_of(row.program),
          .container = std::string(container_id_in(text_of(row.cgroup)))};
}

}  // namespace leakwatch
