#include "judge/findings/test_leftovers.h"

#include <algorithm>
#include <map>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestLeftoverTarget = 200;

// How much two leftovers must have in common to share a row.
enum class Likeness { moment, target, type, kind };

void absorb_leftover(TestLeftover& row, const Leftover& leftover) {
  if (row.type != leftover.type) row.type.clear();
  if (row.target != leftover.target) row.target.clear();
  ++row.count;
  row.bytes += leftover.bytes;
  if (!leftover.taken_seconds) return;
  const double seconds = *leftover.taken_seconds;
  row.first_seconds = std::min(row.first_seconds.value_or(seconds), seconds);
  row.last_seconds = std::max(row.last_seconds.value_or(seconds), seconds);
}

// Stops early once there are too many rows, unless nothing coarser is left to try.
std::vector<TestLeftover> rows_alike_in(Likeness likeness, const std::vector<const Leftover*>& leftovers) {
  using RowKey = std::tuple<FindingKind, Fate, std::string_view, std::string_view, std::optional<double>>;
  std::map<RowKey, std::size_t> places;
  std::vector<TestLeftover> rows;
  for (const Leftover* each : leftovers) {
    const RowKey key{each->kind, each->fate, likeness <= Likeness::type ? each->type : std::string_view(),
                     likeness <= Likeness::target ? each->target : std::string_view(),
                     likeness == Likeness::moment ? each->taken_seconds : std::nullopt};
    const auto [place, is_new] = places.try_emplace(key, rows.size());
    if (is_new) rows.push_back({each->blame.tests.front(), each->kind, each->type, each->target, each->fate});
    absorb_leftover(rows[place->second], *each);
    if (rows.size() > kMaxLeftoverRowsOfTest && likeness != Likeness::kind) break;
  }
  return rows;
}

std::vector<TestLeftover> rows_that_fit(const std::vector<const Leftover*>& leftovers) {
  std::vector<TestLeftover> rows;
  for (const Likeness likeness : {Likeness::moment, Likeness::target, Likeness::type, Likeness::kind}) {
    rows = rows_alike_in(likeness, leftovers);
    if (rows.size() <= kMaxLeftoverRowsOfTest) break;
  }
  for (TestLeftover& row : rows) row.target = shorten(row.target, kLongestLeftoverTarget);
  return rows;
}

}  // namespace

std::vector<TestLeftover> leftovers_by_test(std::span<const Leftover> leftovers) {
  std::map<int, std::vector<const Leftover*>> by_test;
  for (const Leftover& leftover : leftovers) {
    if (leftover.blame.tests.size() == 1) by_test[leftover.blame.tests.front()].push_back(&leftover);
  }
  std::vector<const std::vector<const Leftover*>*> most_first;
  most_first.reserve(by_test.size());
  for (const auto& [test, left] : by_test) most_first.push_back(&left);
  std::ranges::stable_sort(most_first, std::greater(), [](const auto* left) { return left->size(); });

  std::vector<TestLeftover> all;
  for (const auto* left : most_first) {
    std::vector<TestLeftover> rows = rows_that_fit(*left);
    if (all.size() + rows.size() > kMaxLeftoverRows) break;
    std::ranges::move(rows, std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, [](const TestLeftover& row) {
    return std::tuple(row.test, !row.first_seconds, row.first_seconds);
  });
  return all;
}

}  // namespace leakwatch
