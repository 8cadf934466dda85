#include "judge/pressure/suspects.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr double kMostOfIt = 0.7;
constexpr double kEnoughToBlame = 0.3;  // of the scope's growth; the rest may be tmpfs or the kernel's
constexpr std::size_t kMaxSuspects = 16;
constexpr Bytes kCapacityPerGrowth = 100;  // less than 1% of the capacity is not growth

std::optional<std::string> run_behind_most(const std::vector<Holding>& holdings, double total) {
  std::map<std::string, Bytes> by_run;
  for (const Holding& holding : holdings) {
    if (holding.party.run) by_run[*holding.party.run] += holding.grown_bytes;
  }
  for (const auto& [run, bytes] : by_run) {
    if (static_cast<double>(bytes) > total / 2) return run;
  }
  return std::nullopt;
}

Bytes total_growth(const std::vector<Holding>& holdings) {
  Bytes total = 0;
  for (const Holding& holding : holdings) total += std::max<Bytes>(0, holding.grown_bytes);
  return total;
}

}  // namespace

void GrowthLedger::observe(Nanos now, std::vector<Holding> holdings) {
  std::map<std::string, Account> current;
  for (Holding& holding : holdings) {
    auto known = accounts_.extract(holding.key);
    Account& account = known ? current.insert(std::move(known)).position->second : current[holding.key];
    if (account.bytes.empty()) {
      account.opened_at = observed_at_.value_or(now);
      if (observed_at_) account.bytes.add(*observed_at_, 0);
    }
    account.bytes.add(now, holding.party.bytes);
    account.party = std::move(holding.party);
  }
  accounts_ = std::move(current);
  observed_at_ = now;
}

std::vector<Holding> GrowthLedger::over(Nanos window) const {
  std::vector<Holding> holdings;
  holdings.reserve(accounts_.size());
  for (const auto& [key, account] : accounts_) {
    Holding& holding = holdings.emplace_back(Holding{key, account.party, account.bytes.rise_over(window)});
    const Nanos known_for = std::min(window, *observed_at_ - account.opened_at);
    if (known_for > 0ns)
      holding.party.bytes_per_second = static_cast<double>(holding.grown_bytes) / to_seconds(known_for);
  }
  return holdings;
}

Blame assign_blame(std::vector<Holding> holdings, const Forecast& forecast) {
  Blame blame;
  const double scope_growth = forecast.bytes_per_second * forecast.window_seconds;
  if (forecast.trouble == Trouble::thrashing &&
      total_growth(holdings) < forecast.capacity_bytes / kCapacityPerGrowth) {
    blame.growing = false;
    for (Holding& holding : holdings) holding.grown_bytes = holding.party.bytes;
  }
  const auto total = static_cast<double>(total_growth(holdings));
  const double material =
      forecast.seconds_left ? 0 : static_cast<double>(forecast.capacity_bytes) / kCapacityPerGrowth;
  const double least = std::max(kEnoughToBlame * scope_growth, material);
  if (total <= 0 || total < least) return blame;

  std::ranges::stable_sort(holdings, std::greater{}, &Holding::grown_bytes);
  blame.run = run_behind_most(holdings, blame.growing ? std::max(total, scope_growth) : total);
  Bytes explained = 0;
  for (Holding& holding : holdings) {
    // A rival of the first is as guilty, however much is explained already.
    const bool rival = holding.grown_bytes > holdings.front().grown_bytes / 2;
    const bool enough = static_cast<double>(explained) >= kMostOfIt * total;
    if ((enough && !rival) || blame.suspects.size() == kMaxSuspects) break;
    explained += holding.grown_bytes;
    blame.suspects.push_back(std::move(holding.party));
  }
  return blame;
}

}  // namespace leakwatch
