#include "engine/containers/container_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "correlate/thread_tests.h"
#include "engine/containers/commands.h"
#include "model/container_id.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr Nanos kAskAgainAfter = 100ms;  // and twice as long each time
constexpr int kMaxAttemptsToDescribe = 12;
constexpr Nanos kSearchEvery = 2s;
constexpr Bytes kLeastContainerChange = 256 * kKiB;
constexpr Nanos kWaitForRemoval = 5s;
constexpr Nanos kWaitForReaper = 20s;  // reapers commonly give their client 10 s to come back

// A suite that has joined the run from inside its container is counted already.
std::map<std::string_view, Bytes> bytes_by_container(const RunState& state) {
  std::map<std::string_view, Bytes> bytes;
  for (const auto& [pid, process] : state.processes()) {
    if (!process.program.container.empty()) bytes[process.program.container] += process.footprint.bytes();
  }
  return bytes;
}

}  // namespace

ContainerDescribed description_of(const HostContainer& container, const ContainerTable& table) {
  return {container.id, container.profile.name, container.profile.image, table.cleanup_of(container)};
}

void ContainerWatch::on_event(const Event& event, const WatchedRun* run) {
  if (const auto* request = std::get_if<ContainerRequested>(&event.what)) {
    on_request(event, run, *request, event.pid);
    clients_.on_request(event.pid, event.time);
  } else if (const auto* executed = std::get_if<Executed>(&event.what)) {
    on_executed(event, run, *executed);
  } else if (const auto* change = std::get_if<ContainerCgroupChanged>(&event.what)) {
    change->is_populated ? on_started(change->id, change->cgroup, event.time) : on_ended(*change, event.time);
  }
}

RequesterRef ContainerWatch::requester_of(const Event& event, const WatchedRun* run, int client_pid) const {
  if (!run) return clients_.find(client_pid);
  const LiveProcess* process = run->state().find_process(event.pid);
  if (!process) return nullptr;
  const Run& about = run->description();
  return std::make_shared<const Requester>(Requester{
      run->key(), event.pid, tests_of_thread(run->state(), *process, event.tid), about.uid, about.job});
}

void ContainerWatch::on_request(const Event& event, const WatchedRun* run, const ContainerRequested& request,
                                int client_pid, std::string bundle) {
  // What the repeats of `--confirm` start is not counted against any test.
  const LiveProcess* process = run ? run->state().find_process(event.pid) : nullptr;
  const RequesterRef requester =
      process && process->is_in_repeat() ? nullptr : requester_of(event, run, client_pid);
  if (request.verb == ContainerRequested::Verb::start) {
    table_.add_request({event.time,
                        request.reference,
                        {request.engine, request.engine_uid, std::move(bundle)},
                        requester,
                        run ? run->state().started() : event.time});
  } else if (HostContainer* container = table_.find_running(request.reference, request.engine_uid)) {
    if (requester) container->user = requester;
  }
}

void ContainerWatch::on_executed(const Event& event, const WatchedRun* run, const Executed& executed) {
  if (event.run == 0) clients_.on_executed(event, executed);
  const auto monitor = parse_monitor_command(executed.program.arguments);
  if (!monitor) return;
  using Verb = ContainerRequested::Verb;
  on_request(event, run,
             {monitor->is_exec ? Verb::exec : Verb::start, monitor->id, std::string(kPodmanCommand),
              executed.program.uid},
             executed.parent_pid, monitor->bundle);
}

void ContainerWatch::on_started(const std::string& id, const std::string& cgroup, Nanos time) {
  HostContainer* container = table_.start(id, cgroup, time);
  if (!container) return;
  claim(*container);
  container->is_being_named = true;
  ask_engine(id, time, 0);
}

void ContainerWatch::on_ended(const ContainerCgroupChanged& change, Nanos time) {
  // One that was there before the agent is remembered too, since a test may be about to put it back.
  HostContainer* container = table_.find(change.id);
  if (!container) container = table_.start(change.id, change.cgroup, {});
  if (!container || container->cgroup != change.cgroup) return;
  container->is_running = false;
  container->ended_at = time;
  if (const WatchedRun* run = run_of(*container))
    runs_.publish({time, run->key(), run->root_pid(), run->root_pid(), ContainerEnded{change.id}});
}

void ContainerWatch::claim(HostContainer& container) {
  const WatchedRun* run = table_.claim(container) ? run_of(container) : nullptr;
  if (!run) return;
  const Requester& starter = *container.starter;
  const auto publish = [&](Nanos time, Event::What what) {
    runs_.publish({time, starter.run, starter.pid, starter.pid, std::move(what)});
  };
  publish(container.started_at,
          ContainerStarted{container.id, container.engine.address, container.engine.uid, starter.tests});
  // By name, it is claimed only once its engine has answered.
  if (!container.is_running) publish(container.ended_at.value_or(clock_.now()), ContainerEnded{container.id});
}

void ContainerWatch::ask_engine(const std::string& id, Nanos started_at, int attempt) {
  HostContainer* asked = table_.find(id);
  if (!asked || asked->started_at != started_at) return;
  const ContainerEngine engine = table_.engine_for(*asked);
  host_.describe_container(engine, id, asked->cgroup, [=, this](const ContainerProfile& profile) {
    HostContainer* container = table_.find(id);
    if (!container || container->started_at != started_at) return;
    container->is_being_named = false;
    if (!profile.name.empty() || container->profile.name.empty()) container->profile = profile;
    if (!profile.name.empty()) {
      claim(*container);
      if (const WatchedRun* run = run_of(*container)) runs_.publish(*run, description_of(*container, table_));
    }
    if (!profile.is_complete && container->is_running && attempt + 1 < kMaxAttemptsToDescribe)
      clock_.after(kAskAgainAfter * (1 << attempt), [=, this] { ask_engine(id, started_at, attempt + 1); });
  });
}

void ContainerWatch::on_tick(Nanos now) {
  clients_.on_tick(now);
  measure();
  if (now < next_search_) return;
  table_.forget_old(now);
  if (runs_.empty()) return;
  next_search_ = now + kSearchEvery;
  find_earlier_containers();
}

// A job's services are started before a private agent is.
void ContainerWatch::find_earlier_containers() {
  std::map<std::string, int> unknown;
  for (const CensusRow& row : census_.rows(kSearchEvery)) {
    if (!row.container.empty() && !table_.find(row.container)) unknown.emplace(row.container, row.pid);
  }
  if (unknown.empty()) return;
  std::vector<int> pids;
  pids.reserve(unknown.size());
  for (const auto& [id, pid] : unknown) pids.push_back(pid);
  reader_.read_profiles(std::move(pids), [this](const HostReader::ByPid<ProcessProfile>& profiles) {
    for (const auto& [pid, profile] : profiles) {
      for (const Cgroup& group : profile.cgroups) {
        const std::string id(container_id_in(base_name(group.path)));
        if (!id.empty() && !table_.find(id)) on_started(id, group.path, {});
      }
    }
  });
}

void ContainerWatch::measure() {
  if (is_measuring_) return;
  std::map<std::string, std::string> cgroups;
  for (const WatchedRun& run : runs_.all()) {
    for (const std::size_t place : run.containers().running()) {
      if (const HostContainer* container = table_.find(run.containers()[place].container.id))
        cgroups[container->id] = container->cgroup;
    }
  }
  if (cgroups.empty()) return;
  is_measuring_ = true;
  host_.measure_containers(std::move(cgroups), [this](const std::map<std::string, Bytes>& measured) {
    is_measuring_ = false;
    for (const WatchedRun& run : runs_.all()) {
      if (run.containers().running().empty()) continue;
      auto counted = bytes_by_container(run.state());
      for (const std::size_t place : run.containers().running()) {
        const Container& container = run.containers()[place].container;
        const auto found = measured.find(container.id);
        if (found == measured.end()) continue;
        const Bytes bytes = std::max<Bytes>(found->second - counted[container.id], 0);
        if (std::abs(bytes - container.end_bytes) >= kLeastContainerChange ||
            (container.peak_bytes == 0 && bytes > 0))
          runs_.publish(run, ContainerSampled{container.id, bytes});
      }
    }
  });
}

const WatchedRun* ContainerWatch::run_of(const HostContainer& container) const {
  return container.starter ? runs_.find(container.starter->run) : nullptr;
}

RequesterRef ContainerWatch::user_of(const std::string& id) const {
  const HostContainer* container = table_.find(id);
  const RequesterRef user = container ? container->user : nullptr;
  return user && (user->run != 0 || !user->job.id.empty()) ? user : nullptr;
}

void ContainerWatch::join_job(Run& description, const std::string& id) const {
  if (const RequesterRef user = user_of(id)) {
    description.uid = user->uid;
    if (!user->job.id.empty()) description.job = user->job;
  }
  if (!id.empty()) description.job.container = id.substr(0, kShortContainerId);
}

bool ContainerWatch::may_finish(const WatchedRun& run) {
  std::int64_t awaited = 0;
  bool has_reaper = false;
  for (const std::size_t place : run.containers().running()) {
    const ContainerCleanup cleanup = run.containers()[place].container.cleanup;
    has_reaper |= cleanup == ContainerCleanup::may_be_reaper;
    awaited += cleanup == ContainerCleanup::by_its_starter || cleanup == ContainerCleanup::may_be_reaper;
  }
  const Nanos waited = clock_.now() - run.root_ended_at().value_or(clock_.now());
  if (waited < kWaitForRemoval && table_.may_gain_a_container(run.key())) return false;
  const auto chosen = run.settings().reaper_seconds;
  const Nanos limit = chosen       ? from_seconds(std::clamp(*chosen, 0.0, to_seconds(kLongestReaperWait)))
                      : has_reaper ? kWaitForReaper
                                   : kWaitForRemoval;
  const bool was_interrupted = run.description().exit_status == 128 + SIGINT;
  if (awaited == 0 || waited >= limit || was_interrupted) return true;
  if (told_of_wait_.insert(run.key()).second) {
    job_output_.tell(run.key(),
                     fmt::format("waiting up to {} for {} to be removed", format_duration(to_seconds(limit)),
                                 count_of(awaited, "container")));
  }
  return false;
}

}  // namespace leakwatch
