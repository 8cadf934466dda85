#include "agent/agent.h"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <csignal>

#include "agent/duties.h"
#include "kernel/machine.h"

namespace leakwatch {
namespace {

constexpr Nanos kBusyTick = 100ms;
constexpr Nanos kIdleTick = 1s;
constexpr Nanos kPatienceForClient = 60s;

Fd open_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

}  // namespace

Agent::Agent(Parts parts)
    : role(parts.role),
      settings(std::move(parts.settings)),
      settings_path(std::move(parts.settings_path)),
      probes(parts.probes),
      server(loop, std::move(parts.socket),
             role == AgentRole::service ? std::nullopt : std::optional(getuid())),
      archive(loop, std::move(parts.store)),
      runs(*this),
      started_at_(monotonic_now()),
      stop_signals_(open_stop_signals()) {
  add_duties(*this, duties_);
}

// Last to first, since a duty may use those before it.
Agent::~Agent() {
  while (!duties_.empty()) duties_.pop_back();
}

Result<> Agent::serve() {
  for (const auto& duty : duties_) duty->on_start();
  if (auto announced = server.announce(); !announced) return announced;
  loop.watch(probes.urgent_fd(), EPOLLIN | EPOLLET, [this](std::uint32_t) { drain_events(); });
  loop.watch(stop_signals_.get(), EPOLLIN, [this](std::uint32_t) { stop(); });
  tick_soon();
  loop.run();
  for (const auto& duty : duties_) duty->on_stop();
  return {};
}

void Agent::stop() {
  loop.forget(stop_signals_.get());
  stopping_ = true;
  drain_events();
  while (!runs.all().empty()) {
    WatchedRun& run = *runs.all().begin()->second;
    if (!run.root_ended_at) {
      run.state.description().partial = true;
      run.state.description().gaps.emplace_back("the agent was stopped before the run ended");
    }
    runs.finish(run.key);
  }
  tick_soon();
}

void Agent::drain_events() {
  probes.drain([this](const Event& event) { publish(event); });
}

void Agent::publish(const Event& event) {
  WatchedRun* run = runs.apply(event);
  for (const auto& duty : duties_) duty->on_event(event, run);
}

void Agent::tick_soon() { schedule_tick(0s); }

// A newer schedule replaces the one before.
void Agent::schedule_tick(Nanos delay) {
  loop.after(delay, [this, number = ++tick_number_] {
    if (number == tick_number_) tick();
  });
}

void Agent::tick() {
  drain_events();
  const Nanos now = monotonic_now();
  for (const auto& duty : duties_) duty->on_tick(now);
  runs.finish_ended();
  server.drop_stalled(now);
  if (role == AgentRole::for_one_view && has_served_its_client(now)) {
    while (!runs.all().empty()) runs.discard(runs.all().begin()->first);
  }
  if (runs.is_idle() && (stopping_ || has_served_its_client(now))) return loop.stop();

  const bool busy = !runs.all().empty() || std::ranges::any_of(duties_, &Duty::is_busy);
  schedule_tick(now + (busy ? kBusyTick : kIdleTick) - monotonic_now());
}

bool Agent::has_served_its_client(Nanos now) const {
  return role != AgentRole::service && server.client_count() == 0 &&
         (server.has_had_clients() || now - started_at_ > kPatienceForClient);
}

void Agent::replace_settings(HostSettings fresh) {
  settings = std::move(fresh);
  for (const auto& duty : duties_) duty->on_settings_changed();
}

const std::vector<CensusRow>& Agent::census(Nanos max_age) {
  const Nanos now = monotonic_now();
  if (now - census_taken_at_ < max_age) return census_;
  if (auto rows = probes.census()) {
    census_ = std::move(*rows);
    census_taken_at_ = now;
  } else {
    spdlog::warn("{}", rows.error().message);
  }
  return census_;
}

}  // namespace leakwatch
