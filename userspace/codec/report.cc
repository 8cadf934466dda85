#include "codec/report.h"

#include <fmt/format.h>

#include "codec/json.h"
#include "codec/run_settings.h"

#define LEAKWATCH_TEST_FIELDS                                                                             \
  finished, outcome, parent, pid, start_seconds, seconds, start_bytes, end_bytes, peak_bytes, kept_bytes, \
      start_handles, end_handles, handles_opened, handles_closed, handles_left, threads_started,          \
      threads_left, processes_started, processes_left, zombies_left, minor_faults, major_faults,          \
      cpu_seconds, wait_seconds, timeline, package, container_peak_bytes

namespace leakwatch {
namespace {

template <typename Field>
void append_field(std::string& text, std::string_view opening, const Field& field) {
  text += opening;
  if constexpr (std::is_arithmetic_v<Field>) {
    text += fmt::to_string(field);
  } else {
    text += dump(field);
  }
}

}  // namespace

LEAKWATCH_DEFINE_JSON(Frame, function, file, line);
LEAKWATCH_DEFINE_JSON(Stack, language, frames, pid, tid, thread, bytes, count, note);
LEAKWATCH_DEFINE_JSON(Cause, pattern, origin, caller, count, bytes, tests);
LEAKWATCH_DEFINE_JSON(Finding, kind, severity, tests, count, bytes, what, subject, advice, stacks, one_of,
                      victims, allowed_because, evidence, confirmed, held_by, causes, fate, packages);
LEAKWATCH_DEFINE_JSON(Point, seconds, bytes, handles);
LEAKWATCH_DEFINE_JSON(Job, system, id, name, url, repository, branch, commit, container, pod, workspace,
                      shard, pull_request);
LEAKWATCH_DEFINE_JSON(RunnerView, name, resolution, finer);
LEAKWATCH_DEFINE_JSON(Parallelism, workers, largest_worker_bytes, other_bytes, scope, room_bytes, fit,
                      fit_is_upper_bound);
LEAKWATCH_DEFINE_JSON(Shard, id, verdict, host, command, job, started_at, start_seconds, seconds, peak_bytes,
                      exit_status, first_test, test_count);
LEAKWATCH_DEFINE_JSON(Run, id, verdict, peak_bytes, peak_handles, events_lost, losses, partial, gaps, live,
                      command, directory, host, boot_id, uid, user, job, started_at, seconds, exit_status,
                      test_count, finding_count, runners, mode, unchecked, stand_in_count, checked_kinds,
                      parallelism, thresholds, shards, missing_shards);
LEAKWATCH_DEFINE_JSON(Test, name, LEAKWATCH_TEST_FIELDS);
LEAKWATCH_DEFINE_JSON(Ending, kind, status, signal, sender_pid, sender, tid);
LEAKWATCH_DEFINE_JSON(Process, pid, parent_pid, born_ns, program, command, title, test, start_seconds,
                      seconds, peak_bytes, end_bytes, peak_handles, ending, allowed);
LEAKWATCH_DEFINE_JSON(SharedMemory, path, device, id, pid, test, bytes);
LEAKWATCH_DEFINE_JSON(Worker, pid, program, peak_bytes, bytes_at_run_peak, tests_at_run_peak);
LEAKWATCH_DEFINE_JSON(LeftFile, path, is_folder, pid, test, count, bytes, fingerprint, shared, allowed);
LEAKWATCH_DEFINE_JSON(Container, id, name, image, engine, engine_uid, started_by_run, pid, test,
                      start_seconds, seconds, peak_bytes, end_bytes, state, oom_killed_seconds, cleanup,
                      allowed, timeline);
LEAKWATCH_DEFINE_JSON(TestLeftover, test, kind, type, target, fate, count, bytes, first_seconds,
                      last_seconds);
LEAKWATCH_DEFINE_JSON(Report, run, tests, findings, processes, timeline, unused_allowances, shared_memory,
                      workers, files, containers, leftovers);

#define LEAKWATCH_APPEND_FIELD(field) append_field(text, ",\"" #field "\":", test.field);

void append_json(std::string& text, const Test& test) {
  append_field(text, "{\"name\":", test.name);
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(LEAKWATCH_APPEND_FIELD, LEAKWATCH_TEST_FIELDS))
  text += '}';
}

}  // namespace leakwatch
