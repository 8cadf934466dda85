#pragma once

#include <array>
#include <limits>
#include <optional>

namespace leakwatch {

// Every decision on who may see or do what is made here. What is not granted is denied.

enum class Role {
  nobody,
  user,    // reads and controls their own runs
  reader,  // and reads everyone's
  admin,   // reads and controls everything
};

// Someone who asks, or on whose behalf a guard acts.
struct Viewer {
  unsigned uid = std::numeric_limits<unsigned>::max();
  Role role = Role::nobody;
};

// The operator; also whoever opens the store's file directly, since its permissions have decided.
inline constexpr Viewer kAdmin{0, Role::admin};

// Whoever runs the agent has its privileges already, as the user of `run --sudo` does.
Viewer viewer_for(unsigned uid, unsigned agent_uid, bool in_readers_group = false);

enum class Action { read, control };

// For a run, an incident's party or a process. What has no known owner takes the right to everything.
bool is_allowed(const Viewer& viewer, Action action, std::optional<unsigned> owner_uid);
inline bool may_read_all(const Viewer& viewer) { return is_allowed(viewer, Action::read, std::nullopt); }

// Who a process is now. That need not be its run's owner: sudo makes a process root's.
struct Credentials {
  enum { real, effective, saved };
  std::array<unsigned, 3> uids{};
  std::array<unsigned, 3> gids{};
  bool dumpable = false;
  std::optional<unsigned> namespace_owner;  // who made its user namespace, if it has one of its own
};

// The kernel's own rules for kill(2) and ptrace(2), so the agent lends nobody its privileges.
bool may_signal(const Viewer& viewer, const Credentials& process);
bool may_trace(const Viewer& viewer, const Credentials& process);

}  // namespace leakwatch
