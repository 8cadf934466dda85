#include "cli/run/watch.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "cli/ci/job_sharing.h"
#include "cli/ci/own_job.h"
#include "cli/output.h"
#include "cli/run/adapters.h"
#include "cli/run/suite.h"
#include "codec/json.h"
#include "codec/run_settings.h"
#include "model/text.h"
#include "render/read_report.h"
#include "runners/native/gtest_repeats.h"
#include "settings/job.h"
#include "settings/settings.h"
#include "shared_store/variables.h"
#include "wire/watch_request.h"

namespace leakwatch {
namespace {

constexpr double kConfirmSeconds = 30;
constexpr double kLongestConfirmSeconds = 1e8;

int confirm_seconds(const RunOptions& options) {
  return static_cast<int>(
      std::ceil(std::min(options.confirm_seconds.value_or(kConfirmSeconds), kLongestConfirmSeconds)));
}

// Everything that can be found wrong is found here, before the suite has spent any time.
Result<WatchRequest> prepare_request(const RunOptions& options) {
  return load_project_settings().map([&](RunSettings project) {
    project.confirm = options.confirm || options.confirm_seconds;
    std::error_code ignored;
    return WatchRequest{masked_command(options.command),
                        repair_utf8(std::filesystem::current_path(ignored).string()), own_job(),
                        with_flags(std::move(project), options.guards)};
  });
}

// Where the suite ran but its report is missing, a pass fails only if a gate or a file needed that.
int status_without_report(const Conclusion& conclusion, const Error& error, int command_status) {
  print_error({"there is no report: " + error.message, error.hint});
  return command_status == 0 && conclusion.needs_report() ? kStatusCannotWatch : command_status;
}

bool is_interruption(int status) {
  return status == 128 + SIGINT || status == 128 + SIGTERM || status == 128 + SIGHUP;
}

// A command that was interrupted is not kept waiting for.
std::string script_of_repeats(AgentLink& agent, int status, int budget_seconds) {
  if (is_interruption(status)) return {};
  const auto report = agent.live_report().and_then(parse_report);
  return report ? gtest_repeat_script(*report, budget_seconds) : "";
}

Result<int> run_watched(Suite& suite, AgentLink& agent, Conclusion& conclusion, JobSharing* sharing,
                        const RecordingFile* recording, int repeat_seconds) {
  const Result<> started = suite.release();
  const int status = suite.wait(agent);
  if (repeat_seconds) suite.repeat(script_of_repeats(agent, status, repeat_seconds), agent);
  if (!started) {
    print_error(started.error());
    agent.cancel();
    return status;
  }
  // The agent may now wait for a daemon that holds the job's output, and Ctrl-C must end that wait.
  if (agent.has_linger_limit() && !is_interruption(status)) suite.let_signals_through();
  const bool with_tests = conclusion.needs_tests() || (sharing && sharing->needs_reports());
  const auto report = agent.finish(status, with_tests).and_then(parse_report);
  if (sharing && report) sharing->add(*report);
  const int result =
      report ? conclusion.draw(*report, status) : status_without_report(conclusion, report.error(), status);
  if (sharing) sharing->finish();
  const Result<> recorded = recording ? recording->check_complete() : Result<>();
  if (!recorded) print_error(recorded.error());
  return recorded || result != 0 ? result : kStatusCannotWatch;
}

}  // namespace

Result<int> watch_command(const RunOptions& options) {
  const bool ignored_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  const auto request = prepare_request(options);
  if (!request) return fail(request.error());
  const auto shared_store = chosen_shared_store(request->settings.shared_store);
  if (!shared_store) return fail(shared_store.error());
  auto conclusion = Conclusion::prepare(options.conclusion, {{"--record", options.record}});
  if (!conclusion) return fail(conclusion.error());

  const Guards& guards = request->settings.guards;
  const bool is_guarded = guards.stall_seconds || guards.max_memory_bytes || guards.max_handles;
  auto variables = options.no_inject ? std::vector<Variable>() : variables_for(options.command, is_guarded);
  if (!variables) return fail(variables.error());
  const RunSettings& settings = request->settings;
  if (!options.no_inject && !(settings.budgets.empty() && settings.allow.empty())) {
    // For an adapter that is asked to fail the guilty test. A variable of 128 KiB would make exec fail.
    const std::string limits = dump({{"budgets", settings.budgets}, {"allow", settings.allow}});
    if (std::ssize(limits) < 100 * kKiB) variables->push_back({"LEAKWATCH_LIMITS", limits});
  }
  const int repeat_seconds = settings.confirm ? confirm_seconds(options) : 0;
  if (repeat_seconds && !options.no_inject)
    variables->push_back({"LEAKWATCH_CONFIRM", std::to_string(repeat_seconds)});

  std::optional<RecordingFile> recording;
  if (!options.record.empty()) {
    auto created = RecordingFile::create(options.record);
    if (!created) return fail(created.error());
    recording = std::move(*created);
  }
  RecordingFile* const file = recording ? &*recording : nullptr;

  const auto found = Watcher::find_or_start(options.mode, options.sudo && geteuid() != 0, *shared_store);
  if (!found) return fail(found.error());
  if (!*found) return kStatusCannotWatch;
  const Watcher& watcher = **found;
  if (!options.no_inject) std::ranges::move(watcher.variables(), std::back_inserter(*variables));

  Suite suite(options.command, std::move(*variables), ignored_children);
  if (watcher.is_basic()) suite.adopt_orphans(watcher.marker_socket());
  // Those repeats are GoogleTest's, and are known by its output.
  const int script_seconds = watcher.is_basic() ? 0 : repeat_seconds;
  if (const auto prepared = script_seconds ? suite.prepare_repeats() : Result<>(); !prepared)
    return fail(prepared.error());
  return suite.fork_and_connect(watcher.socket_path())
      .and_then([&](Connection connection) {
        return AgentLink::watch(std::move(connection), watcher.service_path(), *request, file);
      })
      .and_then([&](AgentLink agent) {
        conclusion->look_for_baseline(
            {ReportUnit::one_run, {.id = agent.run_id(), .command = request->command, .job = request->job}});
        std::optional<JobSharing> sharing;
        if (*shared_store && !watcher.service_path().empty())
          sharing.emplace(JobSharing::beside_service(**shared_store)).follow_incidents(agent.run_id());
        return run_watched(suite, agent, *conclusion, sharing ? &*sharing : nullptr, file, script_seconds);
      });
}

}  // namespace leakwatch
