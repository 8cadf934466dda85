#pragma once

#include <map>
#include <set>

#include "model/host_history.h"
#include "model/live.h"

// All that the live view knows. Keys and snapshots change it, and the screen is a function of it.
namespace leakwatch {

enum class SortKey { growth, memory, handles, threads, faults, cpu, time, name };
constexpr auto names(SortKey) {
  return std::array{"growth", "memory", "handles", "threads", "faults", "cpu", "time", "name"};
}

// The recent memory of each row, a value a second.
class Trails {
 public:
  void observe(const LiveSnapshot& snapshot);
  const std::vector<Bytes>& of(const std::string& row_key) const;

 private:
  std::map<std::string, std::vector<Bytes>> by_row_;
  double extended_at_ = 0;
};

struct Scene {
  std::optional<LiveSnapshot> snapshot;
  Trails trails;
};

// A moment of the stored history, and the stretch around it that has been loaded.
struct Past {
  double time = 0;
  double loaded_from = 0;
  double loaded_to = 0;
  HostHistory recording;
  std::optional<Incident> incident;
};

enum class Prompt { none, filter, confirm_stop, help };
enum class DetailList { all, kept, handles, processes };

struct TopState {
  Scene live;
  std::optional<Scene> held;  // shown in place of the live one, while paused or in the past
  std::optional<Past> past;
  std::string link_trouble;  // why the live scene is stale, if it is
  std::string message;       // the outcome of the last key

  SortKey sort = SortKey::growth;
  std::string filter;
  bool fold_all = false;
  std::set<std::string> toggled;  // rows whose folding is the opposite

  std::string cursor_key;  // the cursor follows this row; without one it keeps its place
  int cursor_index = 0;

  std::optional<LiveFocus> opened;
  DetailList list = DetailList::all;
  int list_offset = 0;

  Prompt prompt = Prompt::none;
  std::string run_to_stop;

  const Scene& shown() const { return held ? *held : live; }
};

void take_snapshot(TopState& state, LiveSnapshot snapshot);

// What to ask the agent for next.
LiveRequest wanted_by(const TopState& state);

// Null if the snapshot has no such run.
const RunNow* find_run(const LiveSnapshot& snapshot, std::string_view id);

}  // namespace leakwatch
