#include "top/background_tasks.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/pressure.h"
#include "codec/report.h"
#include "kernel/files.h"
#include "kernel/machine.h"
#include "render/stack_text.h"
#include "top/past.h"
#include "wire/connection.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

StateChange saying(std::string message) {
  return [message = std::move(message)](TopState& state) { state.message = message; };
}

Result<std::string> ask_about(std::string_view op, const std::string& run, const std::string& socket_path) {
  return Connection::open(socket_path).and_then([&](Connection agent) {
    return agent.ask(op, {{"run", run}});
  });
}

Result<StateChange> save_stacks_of(const std::string& run, const std::string& socket_path) {
  const auto stacks = ask_about("stacks", run, socket_path).and_then(decode_text<std::vector<Stack>>);
  if (!stacks) return fail(stacks.error());
  std::error_code ignored;
  const std::string path =
      std::filesystem::absolute(fmt::format("stacks-{}-{:.0f}.txt", run, unix_now()), ignored);
  return write_file(path, text_of_stacks(*stacks)).map([&] {
    return saying(fmt::format("Saved {} in {}", count_of(std::ssize(*stacks), "stack"), path));
  });
}

Result<StateChange> load_past(double time) {
  const double from = time - kPastMarginSeconds;
  const double to = std::min(time + kPastMarginSeconds, unix_now());
  return ask_store("recording", {{"from", from}, {"to", to}})
      .and_then(decode_text<HostHistory>)
      .map([&](HostHistory recording) -> StateChange {
        return [from, to, recording = std::move(recording)](TopState& state) {
          if (!state.past) return;  // the user has gone back to the present meanwhile
          state.past = Past{state.past->time, from, to, recording};
          show_past(state);
        };
      });
}

// Incidents are listed newest first.
Result<StateChange> step_from_incident(const std::string& id, bool earlier) {
  const auto incidents = ask_store("incidents", Json::object()).and_then(decode_text<std::vector<Incident>>);
  if (!incidents) return fail(incidents.error());
  if (incidents->empty()) return saying("No incident has been recorded.");
  const auto shown = std::ranges::find(*incidents, id, &Incident::id);
  const auto place = shown == incidents->end() ? 0 : shown - incidents->begin() + (earlier ? 1 : -1);
  if (place < 0 || place >= std::ssize(*incidents))
    return saying(fmt::format("There is no {} incident.", earlier ? "earlier" : "later"));
  return open_incident((*incidents)[place].id);
}

}  // namespace

Result<StateChange> open_incident(const std::string& id) {
  return ask_store("incident", {{"incident", id}})
      .and_then(decode_text<IncidentRecord>)
      .map([](IncidentRecord record) -> StateChange {
        return [record = std::move(record)](TopState& state) { take_incident(state, record); };
      });
}

Result<StateChange> run_background_task(const BackgroundTask& task, const std::string& socket_path) {
  switch (task.kind) {
    case BackgroundTask::Kind::save_stacks: return save_stacks_of(task.subject, socket_path);
    case BackgroundTask::Kind::stop_run:
      return ask_about("stop", task.subject, socket_path).map([](const std::string& id) {
        return saying(fmt::format("Stopping run {}.", id));
      });
    case BackgroundTask::Kind::load_past: return load_past(task.time);
    default: return step_from_incident(task.subject, task.kind == BackgroundTask::Kind::earlier_incident);
  }
}

}  // namespace leakwatch
