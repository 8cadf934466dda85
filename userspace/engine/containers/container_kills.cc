#include "engine/containers/container_kills.h"

#include <fmt/core.h>

#include <algorithm>

#include "correlate/thread_tests.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxPeersOfRun = 4096;
constexpr std::size_t kMaxUntoldKills = 64;

// Anyone can give a run a job's variables, so that alone shows nobody another user's container. A runner's
// hooks may be root's.
bool is_of_its_job(const HostContainer& container, const Run& run) {
  const RequesterRef& starter = container.starter;
  return starter && !run.job.id.empty() && starter->job.id == run.job.id &&
         starter->job.system == run.job.system &&
         (starter->uid == run.uid || starter->uid == 0 || run.uid == 0);
}

bool is_reached_at(const ContainerProfile& profile, const std::string& host, int port) {
  const bool is_this_host = host.starts_with("127.") || std::ranges::count(profile.gateways, host) > 0;
  return is_this_host ? std::ranges::count(profile.published_ports, port) > 0
                      : std::ranges::count(profile.addresses, host) > 0;
}

std::vector<TestId> innermost_running(const RunState& state) {
  std::vector<TestId> tests = state.tests().running();
  std::set<std::optional<TestId>> parents;
  for (const TestId test : tests) parents.insert(state.tests()[test].parent);
  std::erase_if(tests, [&](TestId test) { return parents.contains(test); });
  return tests;
}

}  // namespace

void ContainerKills::on_event(const Event& event, const WatchedRun* run) {
  if (const auto* kill = std::get_if<MemoryKill>(&event.what)) return on_kill(kill->victim);
  if (!run) return;
  if (const auto* peer = std::get_if<PeerConnected>(&event.what)) return note_peer(event, *run, *peer);
  const bool names_job =
      std::holds_alternative<RunBegan>(event.what) || std::holds_alternative<RunDescribed>(event.what);
  if (names_job && !untold_.empty())
    clock_.after(0s, [this, key = run->key()] { tell_of_earlier_kills(key); });
}

void ContainerKills::note_peer(const Event& event, const WatchedRun& run, const PeerConnected& peer) {
  const LiveProcess* process = run.state().find_process(event.pid);
  if (!process) return;
  Peers& peers = peers_[run.key()];
  // Servers that tests start for themselves take a new port each time. A service is soon heard of again.
  if (peers.size() >= kMaxPeersOfRun) peers.clear();
  peers[{peer.host, peer.port}] = tests_of_thread(run.state(), *process, event.tid);
}

std::optional<std::vector<TestId>> ContainerKills::tests_connected(const WatchedRun& run,
                                                                   const HostContainer& container) {
  std::optional<std::vector<TestId>> connected;
  for (const auto& [peer, tests] : peers_[run.key()]) {
    if (!is_reached_at(container.profile, peer.first, peer.second)) continue;
    if (!connected) connected.emplace();
    connected->insert(connected->end(), tests.begin(), tests.end());
  }
  return connected;
}

void ContainerKills::on_kill(const CensusRow& victim) {
  const HostContainer* container = containers_.table().find(victim.container);
  if (!container) return;
  const ContainerKilled kill{container->id, victim.program.empty() ? victim.title : victim.program,
                             victim.memory_bytes, container->profile.limit_bytes};
  bool is_told = false;
  for (const WatchedRun& run : runs_.all()) {
    const bool is_own = &run == containers_.run_of(*container);
    const bool is_of_job = is_of_its_job(*container, run.description());
    is_told |= is_own || is_of_job;
    const auto connected = tests_connected(run, *container);
    // The death of one of the run's own processes is a finding already.
    if (victim.run == run.key() || !(is_own || is_of_job || connected)) continue;

    ContainerKilled told = kill;
    told.tests = innermost_running(run.state());
    // Of the tests that run at once, those that had to do with it are the likelier.
    std::vector<TestId> involved = told.tests;
    const std::vector<TestId> none;
    const std::vector<TestId>& users = connected ? *connected : is_own ? container->starter->tests : none;
    std::erase_if(involved, [&](TestId test) { return std::ranges::count(users, test) == 0; });
    told.tests_connected = connected && !involved.empty();
    if (!involved.empty()) told.tests = std::move(involved);
    tell(run, *container, std::move(told));
  }
  if (is_told || !container->starter || container->starter->job.id.empty()) return;
  if (untold_.size() >= kMaxUntoldKills) untold_.pop_front();
  untold_.push_back(kill);
}

void ContainerKills::tell(const WatchedRun& run, const HostContainer& container, ContainerKilled kill) {
  job_output_.tell(run.key(), fmt::format("the kernel killed {} in {} for memory", kill.program,
                                          container_label(container.name(), container.profile.image)));
  runs_.publish(run, description_of(container, containers_.table()));
  runs_.publish(run, std::move(kill));
}

void ContainerKills::tell_of_earlier_kills(RunKey key) {
  const WatchedRun* run = runs_.find(key);
  if (!run) return;
  for (ContainerKilled& kill : std::exchange(untold_, {})) {
    const HostContainer* container = containers_.table().find(kill.id);
    if (container && is_of_its_job(*container, run->description())) {
      tell(*run, *container, std::move(kill));
    } else if (container) {
      untold_.push_back(std::move(kill));
    }
  }
}

}  // namespace leakwatch
