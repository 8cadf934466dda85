#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "correlate/owner.h"
#include "model/units.h"

namespace leakwatch {

// Things of one kind that a process holds, each by its identity, and those that it has let go of
// since it last began a test. Earlier releases are forgotten: they can no longer be leaks.
template <typename Thing>
class Holdings {
 public:
  struct Entry {
    Thing thing;
    Owner owner;
    std::optional<Nanos> released_at;
    std::vector<std::string> held_by;  // as an adapter says
    std::optional<Nanos> taken_at;
  };

  void acquire(int key, Thing thing, Owner owner, std::optional<Nanos> taken_at = {}) {
    held_.insert_or_assign(key, Entry{.thing = std::move(thing), .owner = owner, .taken_at = taken_at});
  }

  void release(int key, Nanos time) {
    auto node = held_.extract(key);
    if (!node || released_.size() >= kMaxReleased) return;
    if (node.mapped().owner.is_phase() && !keeps_phases_) return;
    node.mapped().released_at = time;
    released_.push_back(std::move(node.mapped()));
  }

  template <typename Predicate>
  void forget_released_unless(Predicate keep) {
    std::erase_if(released_, [&](const Entry& entry) { return !keep(entry); });
  }
  // From now on it also remembers the release of what no test acquired.
  void keep_phases() { keeps_phases_ = true; }
  void forget_released() { released_.clear(); }
  void forget(int key) { held_.erase(key); }

  Entry* find(int key) {
    const auto found = held_.find(key);
    return found == held_.end() ? nullptr : &found->second;
  }

  const std::map<int, Entry>& held() const { return held_; }

  // Visits what had not been released by `time`.
  template <typename Visit>
  void each_held_at(Nanos time, Visit visit) const {
    for (const auto& [key, entry] : held_) visit(entry);
    for (const Entry& entry : released_) {
      if (*entry.released_at > time) visit(entry);
    }
  }

 private:
  static constexpr std::size_t kMaxReleased = 1 << 20;

  std::map<int, Entry> held_;
  std::vector<Entry> released_;
  bool keeps_phases_ = false;
};

}  // namespace leakwatch
