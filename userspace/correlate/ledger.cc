#include "correlate/ledger.h"

#include <algorithm>

namespace leakwatch {
namespace {

// Less than this is a runner's bookkeeping, and no reason to doubt an earlier collection.
constexpr Bytes kNotableGrowth = 512 * kKiB;

}  // namespace

void Ledger::note(const OwnedSample& sample, int sign) {
  sampled_[sample.owner] += sign * sample.bytes;
  if (sample.by_left_thread) by_left_thread_[sample.owner] += sign * sample.bytes;
  sample_bytes_ = sample.bytes;
}

void Ledger::expect(const Move& move) {
  sampled_[move.owner] += move.bytes;
  if (move.left_thread_bytes != 0) by_left_thread_[move.owner] += move.left_thread_bytes;
}

void Ledger::rebase(const Reading& reading) {
  sampled_.clear();
  by_left_thread_.clear();
  last_ = reading;
}

void Ledger::explain_by_code(Owner owner) {
  if (const auto account = accounts_.find(owner); account != accounts_.end())
    account->second.code_bytes = std::max(account->second.code_bytes, account->second.bytes);
}

std::vector<Ledger::Move> Ledger::settle(const Reading& reading, Owner present) {
  std::vector<Move> moves;
  Bytes unexplained = reading.memory_bytes - last_.memory_bytes;
  Bytes moved = 0;
  std::pair<Bytes, Owner> largest_mover;
  for (const auto& [owner, sampled] : sampled_) {
    if (owner == present) continue;
    const Bytes change = adjust(owner, sampled, reading.time);
    const auto by_thread = by_left_thread_.find(owner);
    moves.push_back({owner, change, by_thread == by_left_thread_.end() ? 0 : by_thread->second});
    unexplained -= change;
    moved += std::abs(change);
    largest_mover = std::max(largest_mover, {std::abs(change), owner});
  }

  // What another thread has begun to unmap stays its owner's until its samples are retired.
  const Bytes leaving = reading.release_under_way ? std::max<Bytes>(sampled_[present] - unexplained, 0) : 0;
  unexplained += leaving;

  // Samples are whole steps. What they leave over is their rounding, unless `present` has samples too.
  const bool is_rounding = moved >= sample_bytes_ && std::abs(sampled_[present]) < 2 * sample_bytes_ &&
                           std::abs(unexplained) < std::min(moved, 2 * sample_bytes_ + moved / 100);
  unexplained -= adjust(is_rounding ? largest_mover.second : present, unexplained, reading.time);
  cancel_nearest(-unexplained, reading.time);

  for (const auto& [owner, bytes] : by_left_thread_) {
    if (const auto account = accounts_.find(owner); account != accounts_.end()) {
      account->second.left_thread_bytes += bytes;
    }
  }
  if (const auto account = accounts_.find(present); account != accounts_.end()) {
    account->second.code_bytes += std::max<Bytes>(reading.code_bytes - last_.code_bytes, 0);
  }
  rebase(reading);
  last_.memory_bytes += leaving;
  return moves;
}

// Returns the change that was made: nobody can release more than they hold.
Bytes Ledger::adjust(Owner owner, Bytes change, Nanos time) {
  if (change == 0) return 0;
  Account& account = accounts_[owner];
  change = std::max(change, -account.bytes);
  by_size_.erase({account.bytes, owner});
  account.bytes += change;
  if (change >= kNotableGrowth || account.grew_at == Nanos()) account.grew_at = time;
  if (account.bytes == 0) {
    accounts_.erase(owner);
  } else {
    by_size_.emplace(account.bytes, owner);
  }
  return change;
}

// A release that no sample accounts for most likely undoes the rise that is nearest to it in size.
void Ledger::cancel_nearest(Bytes released, Nanos time) {
  while (released > 0 && !by_size_.empty()) {
    auto nearest = by_size_.lower_bound({released, Owner{}});
    const bool smaller_is_nearer =
        nearest == by_size_.end() ||
        (nearest != by_size_.begin() && released - std::prev(nearest)->first < nearest->first - released);
    if (smaller_is_nearer) --nearest;
    released += adjust(nearest->second, -released, time);
  }
}

std::map<Owner, Bytes> Ledger::holdings_of_at_least(Bytes least) const {
  std::map<Owner, Bytes> holdings;
  for (auto at = by_size_.lower_bound({least, Owner{}}); at != by_size_.end(); ++at)
    holdings[at->second] = at->first;
  for (const auto& [owner, sampled] : sampled_) {
    const auto account = accounts_.find(owner);
    holdings[owner] = sampled + (account == accounts_.end() ? 0 : account->second.bytes);
  }
  std::erase_if(holdings, [&](const auto& holding) { return holding.second < least; });
  return holdings;
}

}  // namespace leakwatch
