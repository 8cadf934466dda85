#include "engine/containers/container_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/container_id.h"

namespace leakwatch {
namespace {

constexpr Nanos kRequestWaitsFor = 60s;
constexpr Nanos kRestartWithin = 10s;
constexpr Nanos kEndedRememberedFor = 1h;
constexpr std::ptrdiff_t kMaxRequestsOfUser = 1024;
constexpr std::size_t kShortestIdPrefix = 4;

// A user can pose as an engine, so theirs is believed only about cgroups that are theirs.
bool may_manage(unsigned engine_uid, const HostContainer& container) {
  return engine_uid == 0 ||
         container.cgroup.starts_with(fmt::format("/user.slice/user-{}.slice/", engine_uid));
}

// Engines try a name before the start of an id, so the latter counts only once the name is known.
bool is_named_by(std::string_view reference, const HostContainer& container) {
  const bool is_prefix = reference.size() >= kShortestIdPrefix && container.id.starts_with(reference);
  return reference == container.profile.name ||
         (is_prefix && (reference.size() >= kShortContainerId || !container.profile.name.empty()));
}

bool could_have_started(const StartRequest& request, const HostContainer& container) {
  return request.time <= container.started_at && may_manage(request.engine.uid, container);
}

unsigned user_behind(const StartRequest& request) {
  return request.requester ? request.requester->uid : request.engine.uid;
}

}  // namespace

HostContainer* ContainerTable::start(const std::string& id, const std::string& cgroup, Nanos now) {
  if (containers_.size() >= kMaxContainers)
    std::erase_if(containers_, [](const auto& entry) { return !entry.second.is_running; });
  HostContainer* known = find(id);
  if (known ? known->is_running : containers_.size() >= kMaxContainers) return nullptr;
  HostContainer& container = known && known->cgroup == cgroup ? *known : containers_[id] = {id, cgroup};
  container.is_running = true;
  container.is_claimed = container.profile.is_complete = false;
  container.started_at = now;
  return &container;
}

void ContainerTable::add_request(StartRequest request) {
  // Starting one that is running does nothing.
  if (find_running(request.reference, request.engine.uid)) return;
  if (std::ranges::count(requests_, user_behind(request), user_behind) < kMaxRequestsOfUser)
    requests_.push_back(std::move(request));
}

bool ContainerTable::claim(HostContainer& container) {
  if (container.is_claimed) return false;
  const auto names_it = [&](const StartRequest& request) {
    return could_have_started(request, container) && is_named_by(request.reference, container);
  };
  std::optional<StartRequest> latest;
  for (const StartRequest& request : requests_) {
    // Podman's service starts a monitor for each request, and that tells nothing of who asked.
    if (names_it(request) && (request.requester || !latest)) latest = request;
  }
  std::erase_if(requests_, names_it);

  if (!latest) {
    // `docker restart` and a restart policy leave it with its starter.
    container.is_claimed = container.ended_at && container.started_at - *container.ended_at < kRestartWithin;
    if (!container.is_claimed && container.starter) container.starter = container.user = nullptr;
    return container.starter != nullptr;
  }
  container.is_claimed = true;
  container.engine = latest->engine;
  // A test that stops its job's database and starts it again has only put it back.
  const RunKey run = latest->requester ? latest->requester->run : 0;
  const bool is_put_back = run != 0 && container.ended_at >= latest->requester_began &&
                           (!container.starter || container.starter->run != run);
  if (!is_put_back) container.starter = container.user = latest->requester;
  return container.starter != nullptr;
}

void ContainerTable::forget_old(Nanos now) {
  while (!requests_.empty() && now - requests_.front().time > kRequestWaitsFor) requests_.pop_front();
  std::erase_if(containers_, [&](const auto& entry) {
    return !entry.second.is_running && now - entry.second.ended_at.value_or(now) > kEndedRememberedFor;
  });
}

HostContainer* ContainerTable::find(const std::string& id) {
  const auto found = containers_.find(id);
  return found == containers_.end() ? nullptr : &found->second;
}

const HostContainer* ContainerTable::find(const std::string& id) const {
  const auto found = containers_.find(id);
  return found == containers_.end() ? nullptr : &found->second;
}

HostContainer* ContainerTable::find_running(std::string_view reference, unsigned engine_uid) {
  for (auto& [id, container] : containers_) {
    if (container.is_running && is_named_by(reference, container) && may_manage(engine_uid, container))
      return &container;
  }
  return nullptr;
}

ContainerEngine ContainerTable::engine_for(const HostContainer& container) const {
  if (!container.engine.address.empty()) return container.engine;
  // A request by name may be for it.
  const auto latest = std::find_if(requests_.rbegin(), requests_.rend(), [&](const StartRequest& request) {
    const bool is_users_own = request.engine.uid != 0 || !container.cgroup.starts_with("/user.slice/");
    return could_have_started(request, container) && is_users_own && !is_container_id(request.reference);
  });
  if (latest != requests_.rend()) return latest->engine;
  // Only for a container of Docker's, since connecting to its socket may start the daemon.
  const bool is_dockers =
      container.cgroup.starts_with("/docker/") || base_name(container.cgroup).starts_with("docker-");
  return {is_dockers && !container.cgroup.starts_with("/user.slice/") ? "/run/docker.sock" : ""};
}

bool ContainerTable::may_gain_a_container(RunKey run) const {
  return std::ranges::any_of(requests_, [&](const StartRequest& request) {
    return request.requester && request.requester->run == run &&
           std::ranges::any_of(containers_, [&](const auto& entry) {
             return entry.second.is_being_named && could_have_started(request, entry.second);
           });
  });
}

// Testcontainers labels its containers even where its reaper is turned off.
ContainerCleanup ContainerTable::cleanup_of(const HostContainer& container) const {
  const ContainerProfile& profile = container.profile;
  const auto is_its_reaper = [&](const auto& entry) {
    const HostContainer& other = entry.second;
    return other.is_running && other.profile.cleanup == ContainerCleanup::is_reaper &&
           contains(other.profile.name, profile.reaper_session);
  };
  const bool is_registered = profile.cleanup != ContainerCleanup::is_reaper &&
                             !profile.reaper_session.empty() &&
                             std::ranges::any_of(containers_, is_its_reaper);
  return is_registered ? ContainerCleanup::by_reaper : profile.cleanup;
}

}  // namespace leakwatch
