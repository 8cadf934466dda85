#pragma once

#include "model/pressure.h"
#include "model/recording.h"

// An ordinary user may learn that the host ran short and how much others held, but not what they ran.
// Root sees everything.
namespace leakwatch {

// Absent if it is wholly another user's affair: their cgroup, or a guard on their run.
std::optional<Incident> as_seen_by(Incident incident, unsigned uid);

Recording as_seen_by(Recording recording, unsigned uid);
Notice as_seen_by(Notice notice, unsigned uid);

// The user who owns all of them, if there is one.
std::optional<unsigned> common_owner(const std::vector<Party>& parties);

}  // namespace leakwatch
