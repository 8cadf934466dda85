#include "model/access.h"

#include <algorithm>

namespace leakwatch {

Viewer viewer_for(unsigned uid, unsigned agent_uid, bool in_readers_group) {
  if (uid == 0 || uid == agent_uid) return {uid, Role::admin};
  return {uid, in_readers_group ? Role::reader : Role::user};
}

bool is_allowed(const Viewer& viewer, Action action, std::optional<unsigned> owner_uid) {
  switch (viewer.role) {
    case Role::admin: return true;
    case Role::reader: return action == Action::read || owner_uid == viewer.uid;
    case Role::user: return owner_uid == viewer.uid;
    case Role::nobody: break;
  }
  return false;
}

bool may_signal(const Viewer& viewer, const Credentials& process) {
  return is_allowed(viewer, Action::control, process.namespace_owner) ||
         is_allowed(viewer, Action::control, process.uids[Credentials::real]) ||
         is_allowed(viewer, Action::control, process.uids[Credentials::saved]);
}

bool may_trace(const Viewer& viewer, const Credentials& process) {
  const auto is_own = [&](unsigned uid) { return is_allowed(viewer, Action::control, uid); };
  const bool has_one_group =
      std::ranges::count(process.gids, process.gids.front()) == std::ssize(process.gids);
  return is_allowed(viewer, Action::control, process.namespace_owner) ||
         (process.dumpable && has_one_group && std::ranges::all_of(process.uids, is_own));
}

}  // namespace leakwatch
