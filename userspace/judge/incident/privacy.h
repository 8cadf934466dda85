#pragma once

#include "model/access.h"
#include "model/host_history.h"
#include "model/pressure.h"

// An ordinary user may learn that the host ran short and how much others held, but not what they ran.
namespace leakwatch {

// Absent if it is wholly another user's affair: their cgroup, or a guard on their run.
std::optional<Incident> as_seen_by(Incident incident, const Viewer& viewer);

HostHistory as_seen_by(HostHistory recording, const Viewer& viewer);
Notice as_seen_by(Notice notice, const Viewer& viewer);

// The user who owns all of them, if there is one.
std::optional<unsigned> common_owner(const std::vector<Party>& parties);

}  // namespace leakwatch
