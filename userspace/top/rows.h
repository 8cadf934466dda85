#pragma once

#include <functional>

#include "top/state.h"

// A snapshot as the rows of a tree: filtered, sorted and folded.
namespace leakwatch {

enum class RowKind { run, worker, test, container, process, remainder, note };

// It points into its snapshot.
struct TreeRow {
  RowKind kind = RowKind::note;
  std::string key;  // the same from one snapshot to the next
  std::string label;
  const Gauges* gauges = nullptr;
  std::optional<double> seconds;
  const RunNow* run = nullptr;
  const TestNow* test = nullptr;
  std::optional<int> pid;
  std::optional<bool> folded;    // absent where there is nothing to fold
  std::vector<bool> is_last_of;  // for each level below the root: whether it is the last child there
};

std::vector<TreeRow> tree_rows(const TopState& state);

// Where the cursor is among them.
int cursor_among(const std::vector<TreeRow>& rows, const TopState& state);

// Every row that has figures, whatever is filtered or folded.
void for_each_row(const LiveSnapshot& snapshot,
                  const std::function<void(std::string key, const Gauges&)>& visit);

inline constexpr const char* kTotalRow = "total";

}  // namespace leakwatch
