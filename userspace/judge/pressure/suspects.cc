#include "judge/pressure/suspects.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr double kMostOfIt = 0.7;
constexpr double kEnoughToBlame = 0.3;  // of the scope's growth; the rest may be tmpfs or the kernel's
constexpr std::size_t kMaxSuspects = 16;
constexpr Bytes kCapacityPerGrowth = 100;  // less than 1% of the capacity is not growth
constexpr int kLatePartOfWindow = 3;
constexpr Bytes kSettledPart = 20;  // who made less than this part of their growth lately has settled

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

// A projection rests on growth that goes on, so a server that loaded its data a moment ago is not behind it.
// A run counts as a whole, since each of its tests stops growing when the next begins.
std::vector<Holding> still_growing(const std::vector<Holding>& holdings) {
  const auto owner = [](const Holding& holding) { return holding.party.run.value_or(holding.key); };
  std::map<std::string, Bytes> momentum;
  for (const Holding& holding : holdings)
    momentum[owner(holding)] += holding.lately_grown_bytes - holding.grown_bytes / kSettledPart;
  std::vector<Holding> growing;
  std::ranges::copy_if(holdings, std::back_inserter(growing),
                       [&](const Holding& holding) { return momentum[owner(holding)] > 0; });
  return growing;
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
    Holding& holding = holdings.emplace_back(Holding{key, account.party, account.bytes.rise_over(window),
                                                     account.bytes.rise_over(window / kLatePartOfWindow)});
    const Nanos known_for = std::min(window, *observed_at_ - account.opened_at);
    if (known_for > 0ns)
      holding.party.bytes_per_second = static_cast<double>(holding.grown_bytes) / to_seconds(known_for);
  }
  return holdings;
}

Blame assign_blame(std::vector<Holding> holdings, const Forecast& forecast) {
  Blame blame;
  double scope_growth = forecast.bytes_per_second * forecast.window_seconds;
  if (forecast.seconds_left) {
    std::vector<Holding> growing = still_growing(holdings);
    const auto ongoing = static_cast<double>(total_growth(growing));
    const double settled = static_cast<double>(total_growth(holdings)) - ongoing;
    // At least half of a forecast's growth came at an even pace.
    const double to_explain = std::max(scope_growth - settled, scope_growth / 2);
    if (ongoing > kEnoughToBlame * to_explain) {
      holdings = std::move(growing);
      scope_growth = to_explain;
    }
  }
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
