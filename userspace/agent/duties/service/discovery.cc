#include "agent/duties/service/discovery.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "runners/recognition.h"
#include "settings/job.h"
#include "settings/rules.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSurveysWaiting = 4096;

std::uint64_t boot_clock_ns() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return Nanos(std::chrono::seconds(now.tv_sec) + Nanos(now.tv_nsec)).count();
}

std::set<int> lineage_of(int pid, const std::vector<CensusRow>& rows) {
  std::set<int> lineage;
  while (pid != 0 && lineage.insert(pid).second) {
    const auto row = std::ranges::find(rows, pid, &CensusRow::pid);
    pid = row == rows.end() ? 0 : row->parent_pid;
  }
  return lineage;
}

}  // namespace

Discovery::Discovery(Agent& agent)
    : agent_(agent),
      own_lineage_(lineage_of(getpid(), agent.census(0s))),
      surveyor_(agent.loop, "survey"),
      matcher_(agent.loop, "rules") {}

void Discovery::on_start() {
  if (const auto status = agent_.probes.own_libc_status(); !status) {
    spdlog::error("pytest's tests are seen only under `leakwatch run`: {}", status.error().message);
  }
  on_settings_changed();
}

void Discovery::on_settings_changed() {
  rules_ = std::make_shared<const std::vector<DiscoveryRule>>(agent_.settings.rules);
  agent_.probes.set_discovering(agent_.settings.discover);
  if (!agent_.settings.discover) return since_ns_.reset();
  if (!since_ns_) since_ns_ = boot_clock_ns();
  look_for_earlier_runs();
}

void Discovery::on_event(const Event& event, WatchedRun* run) {
  if (run) return;
  if (const auto* found = std::get_if<Adopted>(&event.what); found && found->found) on_found(event, *found);
  const auto* executed = std::get_if<Executed>(&event.what);
  if (executed && event.run == 0 && executed->parent_pid != getpid()) on_executed(event.pid, *executed);
}

void Discovery::on_executed(int pid, const Executed& executed) {
  const Program& program = executed.program;
  const auto candidate = [&] {
    return Candidate{pid, program.uid, executed.born_ns, masked_command(program.arguments)};
  };
  if (const auto rule = recognise_runner(program.arguments)) {
    const Candidate root = rule->is_worker ? Candidate{executed.parent_pid, program.uid} : candidate();
    return agent_.loop.post([this, root] { adopt(root); });
  }

  const auto may_begin_a_run = [&](const DiscoveryRule& rule) {
    return !rule.ignore && may_match(rule, fmt::format("{}", fmt::join(program.arguments, " ")));
  };
  if (std::ranges::none_of(*rules_, may_begin_a_run)) return;
  if (matcher_.backlog() >= kMaxSurveysWaiting)
    return spdlog::warn("too many programs are starting to match rules");
  matcher_.submit([pid, uid = program.uid, rules = rules_] { return rule_on_process(pid, uid, *rules); },
                  [this, root = candidate()](Ruling ruling) {
                    if (ruling == Ruling::watch) adopt(root);
                  });
}

// The probes have tagged the process already, and its first test follows in the ring.
void Discovery::on_found(const Event& event, const Adopted& found) {
  const Candidate root{event.pid, found.program.uid, found.born_ns, masked_command(found.program.arguments)};
  if (own_lineage_.contains(event.pid) || !begin(root, event.run, event.time)) {
    return agent_.probes.close_run(event.run);
  }
  Event again = event;
  std::get<Adopted>(again.what).found = false;
  agent_.publish(again);
}

void Discovery::look_for_earlier_runs() {
  std::vector<CensusRow> rows = agent_.census(0s);
  std::erase_if(rows, [](const CensusRow& row) { return row.run != 0 || row.parent_pid == getpid(); });
  std::ranges::sort(rows, {}, &CensusRow::born_ns);  // so that a runner comes before its children
  matcher_.submit(
      [rows = std::move(rows), rules = rules_] {
        std::vector<Candidate> roots;
        for (const CensusRow& row : rows) {
          const std::vector<std::string> arguments = read_arguments(row.pid);
          const auto shipped = recognise_runner(arguments);
          const Ruling ruling = rule_on_process(row.pid, row.uid, *rules);
          if (ruling == Ruling::ignore || (ruling == Ruling::none && !shipped)) continue;
          roots.push_back(shipped && shipped->is_worker
                              ? Candidate{row.parent_pid, row.uid, row.born_ns}
                              : Candidate{row.pid, row.uid, row.born_ns, masked_command(arguments)});
        }
        return roots;
      },
      [this](const std::vector<Candidate>& roots) {
        for (const Candidate& root : roots) adopt(root);
      });
}

bool Discovery::is_off_limits(int pid) const {
  const auto has_it = [&](const auto& entry) { return entry.second->state.find_process(pid) != nullptr; };
  return pid == 0 || own_lineage_.contains(pid) || std::ranges::any_of(agent_.runs.all(), has_it);
}

void Discovery::adopt(const Candidate& candidate) {
  agent_.drain_events();
  if (is_off_limits(candidate.pid)) return;
  WatchedRun* run = begin(candidate, 0, std::nullopt);
  if (!run) return;
  agent_.drain_events();
  // It may have ended, or joined another run, since it was seen.
  if (!run->state.find_process(candidate.pid) && !run->root_ended_at) agent_.runs.discard(run->key);
}

WatchedRun* Discovery::begin(const Candidate& candidate, RunKey found_as, std::optional<Nanos> started) {
  if (!since_ns_ || agent_.is_stopping()) return nullptr;
  Run description{.command = candidate.command, .uid = candidate.uid};
  if (candidate.born_ns && *candidate.born_ns < *since_ns_) {
    description.partial = true;
    description.gaps.emplace_back("the run began before the agent");
  }
  // The survey goes first, because the first run's hooks take longer to attach than a short suite lives.
  const auto key = std::make_shared<RunKey>();
  if (surveyor_.backlog() < kMaxSurveysWaiting) {
    surveyor_.submit(
        [candidate, rules = rules_] { return survey_process(candidate.pid, candidate.uid, *rules); },
        [this, key](const std::optional<ProcessSurvey>& survey) {
          if (survey) complete(*key, *survey);
        });
  }
  // Workers are Python's, and anyone's process can pose as one: their parent must be the same user's.
  const Adoption root{candidate.pid, candidate.command.empty() ? candidate.uid : 0};
  const auto run =
      agent_.runs.begin({std::move(description), no_project_settings(), root, found_as, started});
  if (!run) {
    spdlog::warn("cannot watch process {}: {}", candidate.pid, run.error().message);
    return nullptr;
  }
  *key = (*run)->key;
  return *run;
}

void Discovery::complete(RunKey key, const ProcessSurvey& survey) {
  WatchedRun* run = agent_.runs.find(key);
  if (!run) return;
  if (survey.ruling == Ruling::ignore) return agent_.runs.discard(key);

  Run& description = run->state.description();
  if (description.command.empty()) description.command = survey.command;
  description.directory = survey.directory;
  description.job = survey.job;
  spdlog::info("run {} found: process {}, {}", description.id, run->root_pid, description.command);
  if (survey.project) {
    run->settings = under_host(agent_.settings.run, *survey.project);
    for (const auto& duty : agent_.duties()) duty->on_run_settled(*run);
  } else {
    description.gaps.push_back("the project's settings were not used: " + survey.project.error().message);
    spdlog::warn("run {}: {}", description.id, description.gaps.back());
  }
}

}  // namespace leakwatch
