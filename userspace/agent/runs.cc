#include "agent/runs.h"

#include <spdlog/spdlog.h>

#include "agent/agent.h"
#include "judge/findings/judge.h"
#include "judge/findings/origins.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "settings/settings.h"
#include "store/runs.h"
#include "symbolize/sampled/naming.h"

namespace leakwatch {
namespace {

constexpr int kRunIdDigits = 10;
constexpr Nanos kNamingLimit = 10s;
constexpr std::ptrdiff_t kMaxRunsPerUser = 256;  // so that one user cannot fill the probes' table

Run completed(Run run) {
  if (run.id.empty()) run.id = random_id(kRunIdDigits);
  if (run.started_at == 0) run.started_at = unix_now();
  static const std::string boot = boot_id();
  run.boot_id = boot;
  run.host = host_name();
  return run;
}

std::optional<int> exit_status_of(const Ending& ending) {
  return ending.signal ? std::optional(128 + *ending.signal) : ending.status;
}

void add_losses(Run& run, const std::map<std::string, std::int64_t>& losses) {
  for (const auto& [cause, count] : losses) run.losses[cause] += count;
}

}  // namespace

Runs::Runs(Agent& agent) : agent_(agent), judge_(agent.loop, "judge") {}

Result<WatchedRun*> Runs::begin(NewRun wanted) {
  const unsigned uid = wanted.description.uid;
  const auto owner = [](const auto& entry) { return entry.second->state.description().uid; };
  if (uid != 0 && std::ranges::count(open_, uid, owner) >= kMaxRunsPerUser) {
    return fail(fmt::format("{} of this user's runs are being watched already", kMaxRunsPerUser));
  }
  const RunKey key = wanted.key != 0 ? wanted.key : next_key_++;
  if (const auto opened = agent_.probes.open_run(key); !opened) return fail(opened.error());
  const std::shared_ptr<WatchedRun> run(new WatchedRun{
      key, RunState(completed(std::move(wanted.description)), wanted.started.value_or(monotonic_now())),
      under_host(agent_.settings.run, std::move(wanted.settings)), wanted.root.pid});
  if (const auto tagged = agent_.probes.adopt(key, wanted.root); !tagged) {
    agent_.probes.close_run(key);
    return fail(tagged.error());
  }
  open_.emplace(key, run);
  for (const auto& duty : agent_.duties()) duty->on_run_begun(*run);
  agent_.tick_soon();
  return run.get();
}

WatchedRun* Runs::apply(const Event& event) {
  if (std::holds_alternative<Adopted>(event.what)) note_departure(event);
  WatchedRun* run = find(event.run);
  if (!run) return nullptr;
  run->state.apply(event);
  const auto* exited = std::get_if<Exited>(&event.what);
  if (exited && event.pid == run->root_pid && !run->root_ended_at) {
    run->root_ended_at = event.time;
    run->state.description().exit_status = exit_status_of(exited->ending);
  }
  return run;
}

// A `leakwatch run` inside a run takes its command into a run of its own.
void Runs::note_departure(const Event& adoption) {
  for (const auto& [key, run] : open_) {
    if (key == adoption.run || !run->state.find_process(adoption.pid)) continue;
    run->state.apply(
        {adoption.time, key, adoption.pid, adoption.pid, Exited{.ending = {EndingKind::exited, 0}}});
  }
}

void Runs::finish_ended() {
  std::vector<RunKey> ended;
  for (const auto& [key, run] : open_) {
    if (run->root_ended_at && !run->client) ended.push_back(key);
  }
  for (const RunKey key : ended) finish(key);
}

void Runs::finish(RunKey key, OnReport on_report) {
  agent_.drain_events();
  if (!open_.contains(key)) return;
  const std::shared_ptr<WatchedRun> run = open_.at(key);
  std::vector<Duty::Epilogue> epilogues;
  for (const auto& duty : agent_.duties()) {
    if (auto epilogue = duty->on_run_ending(*run)) epilogues.push_back(std::move(epilogue));
  }
  add_losses(run->state.description(), agent_.probes.losses(key));
  open_.erase(key);

  ++being_judged_;
  judge_.submit(
      [run, epilogues = std::move(epilogues), ended_at = run->root_ended_at.value_or(monotonic_now())] {
        Facts facts = run->state.facts(ended_at);
        facts.report.run.user = user_name(facts.report.run.uid);
        for (const Duty::Epilogue& epilogue : epilogues) epilogue(*run, facts);
        Report report = judge_run(std::move(facts), run->settings, run->witnessed);
        attach_stacks(report, name_origins(origins_to_name(report.findings), kNamingLimit));
        return std::make_shared<const Report>(std::move(report));
      },
      [this, client = run->client, on_report = std::move(on_report)](const auto& report) {
        store(report, client, on_report);
      });
  agent_.probes.close_run(key);
}

void Runs::store(const std::shared_ptr<const Report>& report, std::optional<ClientId> client,
                 OnReport on_report) {
  const Run& run = report->run;
  spdlog::info("run {} of {}: {}, {}, peak {}", run.id, printable(run.user), name_of(run.verdict),
               count_of(run.test_count, "test"), format_size(run.peak_bytes));
  for (const auto& duty : agent_.duties()) duty->on_run_judged(*report);

  agent_.archive.submit([report](Database& database) { return save_report(database, *report); },
                        [this, report, client, on_report = std::move(on_report)](const Result<>& saved) {
                          if (!saved) {
                            const auto line = fmt::format("run {} was not stored: {}", report->run.id,
                                                          saved.error().message);
                            spdlog::error("{}", line);
                            if (client) agent_.server.notice(*client, line);
                          }
                          if (on_report) on_report(report);
                          --being_judged_;
                          agent_.tick_soon();
                        });
}

void Runs::discard(RunKey key) {
  if (const auto run = open_.extract(key)) {
    for (const auto& duty : agent_.duties()) duty->on_run_ending(*run.mapped());
  }
  agent_.probes.close_run(key);
}

std::function<Report()> Runs::snapshot(const WatchedRun& run) const {
  Facts facts = run.state.facts(monotonic_now());
  facts.report.run.live = true;
  add_losses(facts.report.run, agent_.probes.losses(run.key));
  return [facts = std::move(facts), settings = run.settings, witnessed = run.witnessed]() mutable {
    return judge_run(std::move(facts), settings, std::move(witnessed));
  };
}

void Runs::tell(const WatchedRun& run, std::string_view line) const {
  if (run.client) agent_.server.notice(*run.client, line);
}

WatchedRun* Runs::find(RunKey key) {
  const auto found = open_.find(key);
  return found == open_.end() ? nullptr : found->second.get();
}

WatchedRun* Runs::find_by_client(ClientId client) {
  for (const auto& [key, run] : open_) {
    if (run->client == client) return run.get();
  }
  return nullptr;
}

}  // namespace leakwatch
