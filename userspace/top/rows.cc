#include "top/rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "top/figures.h"

namespace leakwatch {
namespace {

constexpr const char* kOthersRow = "others";
constexpr const char* kOutsideRow = "outside";
constexpr Bytes kClearGrowth = 5 * kMiB;

struct Branch {
  TreeRow row;
  std::vector<Branch> children;
};

std::string row_key(const RunNow& run) { return "run " + run.id; }
std::string row_key(const RunNow& run, const WorkerNow& worker) {
  return fmt::format("worker {} {}", run.id, worker.pid);
}
std::string row_key(const RunNow& run, const TestNow& test) {
  return fmt::format("test {} {}", run.id, test.index);
}
std::string row_key(const RunNow& run, const ContainerNow& container) {
  return fmt::format("container {} {}{}", run.id, container.id, container.name);
}
std::string row_key(const ProcessNow& process) { return fmt::format("process {}", process.pid); }

Branch note_in(const RunNow& run, std::string label) { return {{.label = std::move(label), .run = &run}}; }

Branch branch_of(const RunNow& run, const ContainerNow& container, bool names_test) {
  std::string label = container_label(container_name(container.id, container.name), container.image);
  if (names_test && container.test) label += " of " + *container.test;
  return {
      {RowKind::container, row_key(run, container), std::move(label), &container, container.seconds, &run}};
}

bool is_under_a_test(const RunNow& run, const ContainerNow& container) {
  return std::ranges::any_of(run.workers, [&](const WorkerNow& worker) {
    return std::ranges::count(worker.tests, container.test_index.value_or(-1), &TestNow::index) > 0;
  });
}

Branch branch_of(const RunNow& run, const WorkerNow& worker) {
  Branch branch{{RowKind::worker, row_key(run, worker), fmt::format("{} {}", worker.pid, worker.title),
                 &worker, worker.seconds, &run, nullptr, worker.pid}};
  for (const TestNow& test : worker.tests) {
    branch.children.push_back({{RowKind::test, row_key(run, test), test.name, &test, test.seconds, &run,
                                &test, worker.pid != 0 ? std::optional(worker.pid) : std::nullopt}});
    for (const ContainerNow& container : run.containers) {
      if (container.test_index == test.index)
        branch.children.back().children.push_back(branch_of(run, container, false));
    }
  }
  return branch;
}

// A run's only worker would repeat the run's figures, so its tests hang from the run.
Branch branch_of(const RunNow& run) {
  Branch branch{{RowKind::run, row_key(run), label_of_run(run.job, run.command), &run, run.seconds, &run}};
  for (const WorkerNow& worker : run.workers) branch.children.push_back(branch_of(run, worker));
  if (run.worker_count == 1 && run.workers.size() == 1) {
    auto tests = std::move(branch.children.front().children);
    branch.children = std::move(tests);
  }
  if (const auto left_out = run.worker_count - std::ssize(run.workers); left_out > 0)
    branch.children.push_back(note_in(run, count_of(left_out, "more worker")));
  if (branch.children.empty())
    branch.children.push_back(note_in(run, run.test_count == 0 ? "no test yet" : "between tests"));
  for (const ContainerNow& container : run.containers) {
    if (!is_under_a_test(run, container)) branch.children.push_back(branch_of(run, container, true));
  }
  return branch;
}

Branch branch_of(const RemainderNow& remainder, const char* key, const char* label) {
  Branch branch{{RowKind::remainder, key, label, &remainder}};
  for (const ProcessNow& process : remainder.processes) {
    branch.children.push_back({{.kind = RowKind::process,
                                .key = row_key(process),
                                .label = fmt::format("{} {}", process.pid, process.command),
                                .gauges = &process,
                                .pid = process.pid}});
  }
  return branch;
}

bool row_matches(const TreeRow& row, const std::string& lower_filter) {
  if (row.kind == RowKind::note) return false;
  const std::string more =
      row.kind == RowKind::run ? fmt::format(" {} {}", row.run->id, row.run->job.branch) : "";
  return contains(to_lower(row.label + more), lower_filter);
}

// A match keeps what is above it and below it.
void keep_matches(std::vector<Branch>& branches, const std::string& lower_filter) {
  for (Branch& branch : branches) {
    if (!row_matches(branch.row, lower_filter)) keep_matches(branch.children, lower_filter);
  }
  std::erase_if(branches, [&](const Branch& branch) {
    return branch.children.empty() && !row_matches(branch.row, lower_filter);
  });
}

double sort_figure(const TreeRow& row, SortKey sort) {
  const Gauges& gauges = *row.gauges;
  const auto known = [](std::optional<std::int64_t> figure) {
    return static_cast<double>(figure.value_or(0));
  };
  switch (sort) {
    case SortKey::growth: return std::max(known(gauges.bytes_per_second), 0.0);
    case SortKey::memory: return known(gauges.bytes);
    case SortKey::handles: return known(gauges.handles);
    case SortKey::threads: return known(gauges.threads);
    case SortKey::faults: return known(gauges.faults_per_second);
    case SortKey::cpu: return known(gauges.cpu_percent);
    default: return row.seconds.value_or(0);
  }
}

void sort_branches(std::vector<Branch>& branches, SortKey sort) {
  std::ranges::stable_sort(branches, [sort](const Branch& a, const Branch& b) {
    if (!a.row.gauges || !b.row.gauges) return a.row.gauges && !b.row.gauges;
    if (sort == SortKey::name) return a.row.label < b.row.label;
    return std::pair(sort_figure(a.row, sort), a.row.gauges->bytes) >
           std::pair(sort_figure(b.row, sort), b.row.gauges->bytes);
  });
  for (Branch& branch : branches) sort_branches(branch.children, sort);
}

// The host's own figure is never still, so it ranks among the runs only when a process explains its growth.
bool clearly_grows(const Branch& branch) {
  if (branch.row.gauges->bytes_per_second.value_or(0) < kClearGrowth) return false;
  return branch.row.key != kOutsideRow || std::ranges::any_of(branch.children, clearly_grows);
}

void flatten(Branch& branch, const TopState& state, std::vector<TreeRow>& rows) {
  TreeRow& row = branch.row;
  const bool folds_by_default = state.fold_all && row.is_last_of.empty();
  if (!branch.children.empty()) row.folded = folds_by_default != state.toggled.contains(row.key);
  rows.push_back(row);
  if (row.folded != false) return;
  for (Branch& child : branch.children) {
    child.row.is_last_of = row.is_last_of;
    child.row.is_last_of.push_back(&child == &branch.children.back());
    flatten(child, state, rows);
  }
}

}  // namespace

std::vector<TreeRow> tree_rows(const TopState& state) {
  if (!state.shown().snapshot) return {};
  const LiveSnapshot& snapshot = *state.shown().snapshot;
  std::vector<Branch> roots;
  roots.reserve(snapshot.runs.size() + 2);
  for (const RunNow& run : snapshot.runs) roots.push_back(branch_of(run));
  if (snapshot.other_users)
    roots.push_back(branch_of(*snapshot.other_users, kOthersRow, "other users' runs"));
  roots.push_back(branch_of(snapshot.outside, kOutsideRow, "not in any run"));
  if (!state.filter.empty()) keep_matches(roots, to_lower(state.filter));
  sort_branches(roots, state.sort);

  std::ranges::stable_partition(roots, [&](const Branch& root) {
    return root.row.kind == RowKind::run || (state.sort == SortKey::growth && clearly_grows(root));
  });

  std::vector<TreeRow> rows;
  for (Branch& root : roots) flatten(root, state, rows);
  return rows;
}

int cursor_among(const std::vector<TreeRow>& rows, const TopState& state) {
  const auto followed = std::ranges::find(rows, state.cursor_key, &TreeRow::key);
  if (!state.cursor_key.empty() && followed != rows.end()) return static_cast<int>(followed - rows.begin());
  return std::max(std::min(state.cursor_index, static_cast<int>(rows.size()) - 1), 0);
}

void for_each_row(const LiveSnapshot& snapshot,
                  const std::function<void(std::string, const Gauges&)>& visit) {
  for (const RunNow& run : snapshot.runs) {
    visit(row_key(run), run);
    for (const ContainerNow& container : run.containers) visit(row_key(run, container), container);
    for (const WorkerNow& worker : run.workers) {
      visit(row_key(run, worker), worker);
      for (const TestNow& test : worker.tests) visit(row_key(run, test), test);
    }
  }
  if (snapshot.other_users) visit(kOthersRow, *snapshot.other_users);
  visit(kOutsideRow, snapshot.outside);
  for (const ProcessNow& process : snapshot.outside.processes) visit(row_key(process), process);
  visit(kTotalRow, snapshot.total);
}

}  // namespace leakwatch
