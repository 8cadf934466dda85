#include "recording/event_codec.h"

#include <fmt/core.h>

#include "codec/json.h"
#include "codec/report.h"
#include "codec/run_settings.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// Far above what a host can report, and low enough that sums cannot overflow.
constexpr std::int64_t kLargestRecordedFigure = std::int64_t{1} << 46;
constexpr std::int64_t kLargestRecordedInt = 1 << 29;
constexpr std::uint64_t kLatestRecordedNanos = std::uint64_t{1} << 60;

template <typename Number>
void check_range(const char* key, Number number, Number least, Number most) {
  if (number < least || number > most) throw std::invalid_argument(fmt::format("'{}' is out of range", key));
}

template <typename Field>
void write_recorded(Json& json, const char* key, const Field& field) {
  if constexpr (std::is_same_v<Field, Nanos>) {
    json[key] = static_cast<std::uint64_t>(std::max(field, Nanos()).count());
  } else if constexpr (std::is_same_v<Field, std::int64_t>) {
    json[key] = std::clamp(field, -kLargestRecordedFigure, kLargestRecordedFigure);
  } else if constexpr (std::is_same_v<Field, std::string>) {
    // A watched process can give bytes that JSON has no string for.
    json[key] = repair_utf8(field) == field ? Json(field)
                                            : Json(std::vector<std::uint8_t>(field.begin(), field.end()));
  } else if constexpr (std::is_same_v<Field, OriginRef>) {
    if (field) json[key] = field->stack ? Json(*field->stack) : Json(field->id);
  } else {
    json[key] = field;
  }
}

template <typename Field>
void read_recorded(const Json& json, const char* key, Field& field) {
  const auto found = json.find(key);
  if (found == json.end()) return;
  if constexpr (std::is_same_v<Field, Nanos>) {
    const auto nanos = checked_value<std::uint64_t>(*found);
    check_range<std::uint64_t>(key, nanos, 0, kLatestRecordedNanos);
    field = Nanos(nanos);
  } else if constexpr (std::is_same_v<Field, OriginRef>) {
    field = found->is_object() ? origin_from(found->get<Stack>())
                               : std::make_shared<const Origin>(Origin{checked_value<OriginId>(*found)});
  } else if constexpr (std::is_same_v<Field, std::string>) {
    if (!found->is_array()) return read_field(json, key, field);
    for (const Json& byte : *found) field += static_cast<char>(checked_value<std::uint8_t>(byte));
  } else {
    field = checked_value<Field>(*found);
    if constexpr (std::is_same_v<Field, std::int64_t>)
      check_range(key, field, -kLargestRecordedFigure, kLargestRecordedFigure);
    if constexpr (std::is_same_v<Field, int>)
      check_range<std::int64_t>(key, field, -kLargestRecordedInt, kLargestRecordedInt);
  }
}

}  // namespace

// Binding the fields by name fails to compile when a struct gains one that is not listed here.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LEAKWATCH_WRITE_RECORDED(field) write_recorded(json, #field, field);
#define LEAKWATCH_READ_RECORDED(field) read_recorded(json, #field, value.field);
#define LEAKWATCH_RECORDED(Type, ...)                                                \
  static void to_json(Json& json, const Type& value) {                               \
    const auto& [__VA_ARGS__] = value;                                               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LEAKWATCH_WRITE_RECORDED, __VA_ARGS__)) \
  }                                                                                  \
  static void from_json(const Json& json, Type& value) {                             \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LEAKWATCH_READ_RECORDED, __VA_ARGS__))  \
  }                                                                                  \
  static_assert(true)
#define LEAKWATCH_EVENT_TYPE(name, Type)                   \
  static const char* type_of(const Type&) { return name; } \
  static_assert(true)
#define LEAKWATCH_EVENT(name, Type, ...) \
  LEAKWATCH_EVENT_TYPE(name, Type);      \
  LEAKWATCH_RECORDED(Type, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

// These names and keys are released: they may be added to, and never changed.
LEAKWATCH_RECORDED(Levels, memory_bytes, peak_bytes, inherited_bytes, shmem_bytes, handles, inherited_handles,
                   handle_limit);
LEAKWATCH_RECORDED(Usage, minor_faults, major_faults, cpu, wait, handles_opened, handles_closed);
LEAKWATCH_RECORDED(MallocHeap, state, live_bytes, pool_bytes);
LEAKWATCH_RECORDED(Program, path, arguments, title, uid, device, inode, mount_namespace, variables,
                   container);
LEAKWATCH_RECORDED(Handle, kind, target, inode, origin);
LEAKWATCH_RECORDED(CensusRow, pid, parent_pid, born_ns, run, uid, threads, forked_only, memory_bytes, usage,
                   title, program, container);
LEAKWATCH_RECORDED(Limit, kind, most, used, cgroup);
LEAKWATCH_RECORDED(OriginShare, origin, bytes, count);

LEAKWATCH_EVENT("forked", Forked, levels, born_ns, parent_pid, parent_tid);
LEAKWATCH_EVENT("executed", Executed, program, levels, born_ns, parent_pid);
LEAKWATCH_EVENT_TYPE("adopted", Adopted);  // with the keys of Executed
LEAKWATCH_EVENT("exited", Exited, levels, usage, ending);
LEAKWATCH_EVENT("thread_started", ThreadStarted, creator_tid);
LEAKWATCH_EVENT("thread_ended", ThreadEnded, with_its_process);
LEAKWATCH_EVENT("thread_woke", ThreadWoke, handed_work);
LEAKWATCH_EVENT("renamed", Renamed, title);
LEAKWATCH_EVENT("levels_moved", LevelsMoved, levels);
LEAKWATCH_EVENT("memory_taken", MemoryTaken, address, bytes, origin);
LEAKWATCH_EVENT("memory_remapped", MemoryRemapped, from, from_bytes, to, to_bytes);
LEAKWATCH_EVENT("handle_seen", HandleSeen, fd, handle, open_for);
LEAKWATCH_EVENT("handle_gone", HandleGone, fd);
LEAKWATCH_EVENT("zombies", Zombies, pids);
LEAKWATCH_EVENT("boundary", Boundary, levels, usage, code_bytes, caller_pid, channel, text, release_under_way,
                malloc_heap);
LEAKWATCH_EVENT("shared_object_created", SharedObjectCreated, path, device, id);
LEAKWATCH_EVENT("limit_hit", LimitHit, levels, call, error);
LEAKWATCH_EVENT("memory_kill", MemoryKill, victim, actor, by_daemon);
LEAKWATCH_EVENT("ceiling_passed", CeilingPassed, killed);
LEAKWATCH_EVENT("usage_read", UsageRead, usage);
LEAKWATCH_EVENT("sharing_measured", SharingMeasured, still_inherited_bytes, shmem_share_bytes);

LEAKWATCH_EVENT("run_began", RunBegan, description, settings, is_recorded);
LEAKWATCH_EVENT("run_described", RunDescribed, command, directory, job, settings, gap);
LEAKWATCH_EVENT("run_resumed", RunResumed, earlier);
LEAKWATCH_EVENT("earlier_tests", EarlierTests, tests);
LEAKWATCH_EVENT_TYPE("left_run", LeftRun);
LEAKWATCH_EVENT_TYPE("test_table_full", TestTableFull);
LEAKWATCH_EVENT("events_lost", EventsLost, losses);
LEAKWATCH_EVENT("limit_read", LimitRead, resource, limit);
LEAKWATCH_EVENT("memory_room_read", MemoryRoomRead, scope, bytes);
LEAKWATCH_EVENT("guard_reported", GuardReported, index, finding);  // and the finding's origins
LEAKWATCH_EVENT("processes_killed", ProcessesKilled, pids, sender_pid);
LEAKWATCH_EVENT("command_ended", CommandEnded, exit_status);
LEAKWATCH_EVENT("run_ended", RunEnded, gap);
LEAKWATCH_EVENT("owner_named", OwnerNamed, user);
LEAKWATCH_EVENT("shared_memory_left", SharedMemoryLeft, objects);
LEAKWATCH_EVENT("origin_named", OriginNamed, id, stack);

LEAKWATCH_RECORDED(DiskUsage, mount, is_tmpfs, total_bytes, free_bytes, total_inodes, free_inodes);
LEAKWATCH_RECORDED(DiskShare, path, is_folder, count, bytes, tests, earlier_run, earlier_test);
LEAKWATCH_RECORDED(DiskRefusal, path, use, pid, tests);
LEAKWATCH_RECORDED(MeasuredFile, file, tests, is_in_tmpfs);
LEAKWATCH_RECORDED(PortAddress, network, protocol, host, port);
LEAKWATCH_EVENT("disk_filled", DiskFilled, disk, refusals, shares);
LEAKWATCH_EVENT("files_left", FilesLeft, files, unfollowed);
LEAKWATCH_EVENT("port_bound", PortBound, address, inode);
LEAKWATCH_EVENT("ports_taken", PortsTaken, network, count);
LEAKWATCH_EVENT("port_refused", PortRefused, address, call, sockets_in_time_wait);
LEAKWATCH_EVENT("port_holder_read", PortHolderRead, address, holding, inode, holder_pid, command, earlier_run,
                earlier_test);

LEAKWATCH_EVENT("container_started", ContainerStarted, id, engine, engine_uid, tests);
LEAKWATCH_EVENT("container_described", ContainerDescribed, id, name, image, cleanup);
LEAKWATCH_EVENT("container_sampled", ContainerSampled, id, bytes);
LEAKWATCH_EVENT("container_ended", ContainerEnded, id);
LEAKWATCH_EVENT("container_killed", ContainerKilled, id, program, bytes, limit_bytes, tests, tests_connected);

namespace {

// No report depends on these: they tell of the host, or only prompt the agent's own readings.
template <typename What>
constexpr bool kIsUnrecorded =
    std::is_same_v<What, MemorySampled> || std::is_same_v<What, SharedMemorySampled> ||
    std::is_same_v<What, FileCreated> || std::is_same_v<What, SpaceRefused> ||
    std::is_same_v<What, DiskSampled> || std::is_same_v<What, ContainerRequested> ||
    std::is_same_v<What, ContainerCgroupChanged> || std::is_same_v<What, PeerConnected>;

template <typename What>
Event::What decode_what(const Json& json) {
  What what;
  if constexpr (!std::is_empty_v<What>) from_json(json, what);
  if constexpr (std::is_same_v<What, GuardReported>) read_recorded(json, "origins", what.finding.origins);
  return what;
}

using EventDecoders = std::map<std::string, Event::What (*)(const Json&)>;

template <typename... What>
EventDecoders decoders_for(std::type_identity<std::variant<What...>>) {
  EventDecoders decoders;
  const auto add = [&]<typename One>(std::type_identity<One>) {
    if constexpr (!kIsUnrecorded<One>) decoders[type_of(One{})] = decode_what<One>;
  };
  (add(std::type_identity<What>()), ...);
  return decoders;
}

}  // namespace

std::optional<Json> encode_event(const Event& event) {
  Json json;
  std::visit(
      [&]<typename What>(const What& what) {
        if constexpr (!kIsUnrecorded<What>) {
          if constexpr (!std::is_empty_v<What>) to_json(json, what);
          if constexpr (std::is_same_v<What, GuardReported>) json["origins"] = what.finding.origins;
          json["type"] = type_of(what);
        }
      },
      event.what);
  if (json.is_null()) return std::nullopt;
  write_recorded(json, "time", event.time);
  json["pid"] = event.pid;
  json["tid"] = event.tid;
  return json;
}

Result<std::optional<Event>> decode_event(const Json& json) {
  static const EventDecoders decoders = decoders_for(std::type_identity<Event::What>());
  try {
    const auto decoder = decoders.find(json.at("type").get<std::string>());
    if (decoder == decoders.end()) return std::nullopt;
    Event event{.what = decoder->second(json)};
    read_recorded(json, "time", event.time);
    read_recorded(json, "pid", event.pid);
    read_recorded(json, "tid", event.tid);
    return event;
  } catch (const std::exception& error) {
    return fail(reason_of(error));
  }
}

}  // namespace leakwatch
