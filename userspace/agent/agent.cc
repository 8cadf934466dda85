#include "agent/agent.h"

#include <sys/epoll.h>

#include <csignal>

#include "engine/run/resumed.h"

namespace leakwatch {
namespace {

constexpr Nanos kBusyTick = 100ms;
constexpr Nanos kIdleTick = 1s;
constexpr Nanos kPatienceForClient = 60s;

}  // namespace

Agent::Agent(Parts parts)
    : role_(parts.role),
      settings_(std::move(parts.settings)),
      source_(std::move(parts.source)),
      server_(loop_, std::move(parts.socket),
              role_ == AgentRole::service ? std::nullopt : std::optional(getuid())),
      store_(executor_, std::move(parts.store)),
      supervision_(loop_, executor_, engine_.runs, std::move(parts.settings_path),
                   [this](HostSettings fresh) {
                     settings_ = std::move(fresh);
                     observers_.on_settings_changed();
                   }),
      stop_signals_(open_signals({SIGTERM, SIGINT})) {
  if (source_.probes) {
    origins_.emplace(*source_.probes, engine_.runs, executor_, clients_);
    python_uprobes_.emplace(*source_.probes, executor_, clock_);
  }
  subscribe_parts();
  server_.on_disconnect([this](ClientId client) {
    executor_.cancel(client);
    if (role_ != AgentRole::service) clock_.tick_soon();
  });
}

void Agent::subscribe_parts() {
  // The recording comes first, so that it has each event before any that is published in answer to it.
  observers_.add(recordings_);
  if (origins_) observers_.add(*origins_);
  observers_.add(shared_memory_);
  observers_.add(files_);
  observers_.add(port_holders_);
  finisher_.add(port_holders_);
  finisher_.add(files_);
  observers_.add(memory_sampler_);
  observers_.add(engine_.observers);
  observers_.add(alert_delivery_);
  observers_.add(history_);
  observers_.add(live_view_);
  if (python_uprobes_) observers_.add(*python_uprobes_);
  observers_.add(finisher_);
  observers_.add(housekeeping_);
  observers_.add(shared_store_);
  if (role_ != AgentRole::service) return;
  observers_.add(residency_);
  observers_.add(checkpoints_);
  observers_.add(supervision_);
  observers_.add(fleet_);
}

Result<> Agent::serve() {
  memory_sampler_.on_tick(clock_.now());  // an incident needs the host's size, however soon it comes
  if (role_ != AgentRole::for_one_view) shared_store_.on_settings_changed();
  if (role_ == AgentRole::service) {
    supervision_.start();
    fleet_.on_settings_changed();
    checkpoints_.resume_runs();
  }
  if (role_ != AgentRole::for_one_client) {
    if (python_uprobes_) python_uprobes_->start(engine_.census.rows(0s));
    engine_.discovery.start();
  }
  if (auto announced = server_.announce(); !announced) return announced;

  loop_.watch(source_.urgent_fd, source_.urgent_events, [this](std::uint32_t) { drain_urgent(); });
  loop_.watch(stop_signals_.get(), EPOLLIN, [this](std::uint32_t) { stop(); });
  clock_.tick_soon();
  loop_.run();
  observers_.on_stop();
  return {};
}

void Agent::drain_urgent() {
  const Nanos pause = source_.probes ? source_.probes->wakeups_paused_for() : 0s;
  if (pause > 0s && !std::exchange(is_drain_due_, true)) {
    loop_.after(pause, [this] {
      is_drain_due_ = false;
      drain_urgent();
    });
  }
  engine_.runs.drain();
}

void Agent::tick() {
  RunTable& runs = engine_.runs;
  if (source_.probes) source_.probes->rest_if_idle();
  runs.drain();
  const Nanos now = clock_.now();
  observers_.on_tick(now);
  server_.drop_stalled(now);

  if (role_ == AgentRole::for_one_view && has_served_its_client(now)) {
    while (!runs.empty()) runs.end(runs.all().front().key());
  }
  const bool is_idle = runs.empty() && !finisher_.is_finishing(kAdmin);
  if (is_idle && (stopping_ || has_served_its_client(now))) return loop_.stop();
  const bool busy = !runs.empty() || observers_.is_busy();
  clock_.tick_after(now + (busy ? kBusyTick : kIdleTick) - clock_.now());
}

bool Agent::has_served_its_client(Nanos now) const {
  return role_ != AgentRole::service && server_.client_count() == 0 &&
         (server_.has_had_clients() || now - started_at_ > kPatienceForClient);
}

// Each open run is stored as it stands, since there may be no next agent to take it up.
void Agent::stop() {
  loop_.forget(stop_signals_.get());
  stopping_ = true;
  client_runs_.stop();
  engine_.discovery.stop();
  engine_.runs.drain();
  while (!engine_.runs.empty()) {
    const WatchedRun& run = engine_.runs.all().front();
    finisher_.finish_now(run.key(), run.has_root_ended() ? "" : kAgentStoppedGap,
                         role_ == AgentRole::service ? checkpoints_.hand_over(run) : nullptr);
  }
  clock_.tick_soon();
}

}  // namespace leakwatch
