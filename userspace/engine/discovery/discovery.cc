#include "engine/discovery/discovery.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "correlate/thread_tests.h"
#include "runners/recognition.h"
#include "settings/job.h"
#include "settings/rules.h"
#include "settings/settings.h"

namespace leakwatch {

void Discovery::start() {
  is_started_ = true;
  census_.rows(0s);
  own_lineage_ = census_.lineage_of(machine_.agent_pid());
  on_settings_changed();
}

void Discovery::on_settings_changed() {
  if (!is_started_) return;
  rules_ = std::make_shared<const std::vector<DiscoveryRule>>(settings_.rules);
  tracker_.set_discovering(settings_.discover || looks_into_containers_);
  if (!settings_.discover) return since_ns_.reset();
  if (!since_ns_) since_ns_ = surveyor_.boot_clock_ns();

  std::vector<CensusRow> earlier = census_.rows(0s);
  std::erase_if(earlier,
                [&](const CensusRow& row) { return row.run != 0 || row.parent_pid == machine_.agent_pid(); });
  std::ranges::sort(earlier, {}, &CensusRow::born_ns);  // so that a runner comes before its children
  apply_rules(std::move(earlier));
}

void Discovery::on_event(const Event& event, const WatchedRun* run) {
  if (run) {
    const bool asks = std::holds_alternative<ContainerRequested>(event.what);
    const LiveProcess* asker = asks ? run->state().find_process(event.pid) : nullptr;
    if (asker && tests_of_thread(run->state(), *asker, event.tid).empty()) {
      looks_into_containers_ = true;
      tracker_.set_discovering(true);
    }
    return;
  }
  if (const auto* found = std::get_if<Adopted>(&event.what); found && found->found) on_found(event, *found);
  const auto* executed = std::get_if<Executed>(&event.what);
  if (executed && event.run == 0 && executed->parent_pid != machine_.agent_pid())
    on_executed(event.pid, *executed);
}

void Discovery::on_tick(Nanos) {
  if (runs_.empty() && std::exchange(looks_into_containers_, false))
    tracker_.set_discovering(since_ns_.has_value());
}

void Discovery::on_executed(int pid, const Executed& executed) {
  const Program& program = executed.program;
  if (const auto rule = recognise_runner(program.arguments)) {
    Candidate root = rule->is_worker
                         ? Candidate{executed.parent_pid, program.uid}
                         : Candidate{pid, program.uid, executed.born_ns, masked_command(program.arguments)};
    root.container = program.container;
    return clock_.after(0s, [this, root] { adopt(root); });
  }
  const auto may_begin_a_run = [&](const DiscoveryRule& rule) {
    return !rule.ignore && may_match(rule, fmt::format("{}", fmt::join(program.arguments, " ")));
  };
  if (since_ns_ && std::ranges::any_of(*rules_, may_begin_a_run))
    apply_rules({{.pid = pid,
                  .parent_pid = executed.parent_pid,
                  .born_ns = executed.born_ns,
                  .uid = program.uid,
                  .container = program.container}});
}

void Discovery::apply_rules(std::vector<CensusRow> processes) {
  surveyor_.apply_rules(std::move(processes), rules_, [this](const std::vector<RuledProcess>& ruled) {
    for (const auto& [row, ruling, arguments] : ruled) {
      const auto shipped = recognise_runner(arguments);
      if (ruling == Ruling::ignore || (ruling == Ruling::none && !shipped)) continue;
      adopt(shipped && shipped->is_worker
                ? Candidate{row.parent_pid, row.uid, row.born_ns, {}, row.container}
                : Candidate{row.pid, row.uid, row.born_ns, masked_command(arguments), row.container});
    }
  });
}

// The probes have tagged the process already, and its first test follows in the ring.
void Discovery::on_found(const Event& event, const Adopted& found) {
  const Candidate root{event.pid, found.program.uid, found.born_ns, masked_command(found.program.arguments),
                       found.program.container};
  if (const WatchedRun* around = run_around(root)) (void)tracker_.adopt(around->key(), {event.pid, 0, true});
  if (run_around(root) || own_lineage_.contains(event.pid) || !begin(root, event.run, event.time))
    return tracker_.close_run(event.run);
  Event again = event;
  std::get<Adopted>(again.what).found = false;
  runs_.publish(again);
}

bool Discovery::is_off_limits(int pid) const {
  const auto has_it = [&](const WatchedRun& run) { return run.state().find_process(pid) != nullptr; };
  return pid == 0 || own_lineage_.contains(pid) || std::ranges::any_of(runs_.all(), has_it);
}

// Workers are Python's, and anyone's process can pose as one: their parent must be the same user's.
Adoption Discovery::adoption_of(const Candidate& candidate) {
  return {candidate.pid, candidate.command.empty() ? candidate.uid : 0};
}

// The run whose command is, in effect, `docker run IMAGE SUITE`. A suite in a test's container is a run
// apart.
const WatchedRun* Discovery::run_around(const Candidate& candidate) const {
  const RequesterRef user = containers_.user_of(candidate.container);
  return user && user->tests.empty() ? runs_.find(user->run) : nullptr;
}

void Discovery::adopt(const Candidate& candidate) {
  runs_.drain();
  if (is_off_limits(candidate.pid)) return;
  if (const WatchedRun* around = run_around(candidate)) {
    (void)tracker_.adopt(around->key(), adoption_of(candidate));
    return runs_.drain();
  }
  const WatchedRun* run = begin(candidate, 0, std::nullopt);
  if (!run) return;
  runs_.drain();
  // It may have ended, or joined another run, since it was seen.
  if (!run->root() && !run->has_root_ended()) runs_.end(run->key());
}

const WatchedRun* Discovery::begin(const Candidate& candidate, RunKey found_as,
                                   std::optional<Nanos> started) {
  if (!since_ns_) return nullptr;
  Run description{.command = candidate.command, .uid = candidate.uid};
  description.id = machine_.new_id();
  containers_.join_job(description, candidate.container);
  if (candidate.born_ns && *candidate.born_ns < *since_ns_) {
    description.partial = true;
    description.gaps.emplace_back("the run began before the agent");
  }
  // The survey goes first, because the first run's hooks take longer to attach than a short suite lives.
  surveyor_.survey(candidate.pid, candidate.uid, rules_, [this, id = description.id](const auto& survey) {
    if (const WatchedRun* run = survey ? runs_.find(id) : nullptr) describe(*run, *survey);
  });

  const auto run = runs_.begin({.description = std::move(description),
                                .settings = under_host(settings_.run, no_project_settings()),
                                .root = adoption_of(candidate),
                                .key = found_as,
                                .started = started});
  if (!run) spdlog::warn("cannot watch process {}: {}", candidate.pid, run.error().message);
  return run.value_or(nullptr);
}

void Discovery::describe(const WatchedRun& run, const ProcessSurvey& survey) {
  if (survey.ruling == Ruling::ignore) {
    runs_.end(run.key());
    return;
  }
  RunDescribed described{survey.command, survey.directory, survey.job};
  // The job that started its container counts, whatever variables it was given.
  if (!run.description().job.id.empty()) described.job = run.description().job;
  if (survey.project) {
    described.settings = under_host(settings_.run, *survey.project);
  } else {
    described.gap = "the project's settings were not used: " + survey.project.error().message;
  }
  runs_.publish(run, described);
  spdlog::info("run {} found: process {}, {}", run.description().id, run.root_pid(),
               run.description().command);
  if (!described.gap.empty()) spdlog::warn("run {}: {}", run.description().id, described.gap);
}

}  // namespace leakwatch
