// TestHost: who holds its memory, by its pages or by its live heap.
#include <algorithm>

#include "correlate/parallel_heap.h"
#include "correlate/test_host.h"

namespace leakwatch {
namespace {

Ledger::Reading reading_at(const TestHost::Moment& moment) {
  return {moment.time, moment.memory_bytes, moment.code_bytes, moment.release_under_way};
}

std::string_view without_parameters(std::string_view name) { return name.substr(0, name.find('[')); }

}  // namespace

void TestHost::settle_memory(const Moment& moment) {
  // Where tests are told apart by thread, samples alone can say whose memory is whose.
  const bool by_thread = running_.size() > 1 && std::ranges::all_of(running_, &Running::tid);
  threads_have_overlapped_ = threads_have_overlapped_ || by_thread;
  const Owner present = by_thread ? Owner{Owner::Kind::between_tests} : present_owner();
  heap_.follow_pages(ledger_.settle(reading_at(moment), present), ledger_);
  origins_.settle();
}

void TestHost::settle_at(const TestBoundary& boundary, const Moment& moment) {
  // What exit hooks release was released too late. Only what a last collection frees still counts.
  if (done_at_ && boundary.verb == TestBoundary::Verb::collecting && !repeat_) {
    ledger_.rebase(reading_at(moment));
    if (boundary.heap) heap_.rebase(*boundary.heap, reading_at(moment));
    return;
  }
  settle_memory(moment);
  allocator_ = std::max(allocator_, boundary.allocator);
  heap_is_current_ = boundary.heap && !boundary.heap->has_garbage;
  Owner present = present_owner();
  // Each gap has an account of its own, so that growth between tests has a shape.
  if (present.kind == Owner::Kind::between_tests) present.index = last_ended_.value_or(0);
  if (boundary.heap) {
    heap_.read(*boundary.heap, reading_at(moment), present, [&](Owner other) {
      return present.kind == Owner::Kind::test && other.kind == Owner::Kind::test &&
             without_parameters(tests_[present.index].name) == without_parameters(tests_[other.index].name);
    });
  } else if (boundary.verb == TestBoundary::Verb::end) {
    heap_.skip(present);
  }
}

Bytes TestHost::live_bytes() const {
  return heap_.has_readings() ? heap_.live_bytes() : ledger_.settled_bytes();
}

void TestHost::add_kept_memory(Facts& facts, bool cut_short) const {
  const Bytes released_before_exit = cut_short && exited_at_ ? ledger_.settled_bytes() - bytes_at_exit_ : 0;
  // A heap keeps the pages of what was freed, so only what is alive in it is evidence.
  const bool by_samples = threads_have_overlapped_ && heap_.counts_pages();
  const bool by_heap = heap_.has_readings() && !by_samples;
  const std::size_t first = facts.kept.size();
  for (const auto& [owner, account] : (by_heap ? heap_.ledger() : ledger_).accounts()) {
    if (tests_.is_running(owner) || owner.kind == Owner::Kind::repeat) continue;
    const bool collected_since = collected_at_ && *collected_at_ >= account.grew_at;
    Reported::Memory reported = owner.is_phase() ? Reported::Memory{} : reported_.memory_of(owner);
    facts.kept.push_back(
        {.blame = blame(owner, facts.hosts),
         .bytes = account.bytes,
         .code_bytes = account.code_bytes,
         .may_be_garbage =
             by_heap ? heap_.may_be_garbage(owner) : runtime_->has_collector && !collected_since,
         .by_left_thread = 2 * account.left_thread_bytes > account.bytes,
         .fate = 2 * released_before_exit >= account.bytes ? Fate::released_before_exit : Fate::held,
         .origins = reported.origins.empty() ? origins_.of(owner) : std::move(reported.origins),
         .holders = std::move(reported.holders),
         .in_live_heap = by_heap && heap_.is_in_heap(owner),
         .after_test = owner.is_phase() ? owner.index : tests_.tests_of(owner).back(),
         .allocator = allocator_});
  }
  if (by_samples && heap_is_current_)
    check_pages_against_heap(std::span(facts.kept).subspan(first), heap_.growth());
  Reported::Memory whole = reported_.memory_of({Owner::Kind::between_tests});
  std::ranges::move(whole.holders, std::back_inserter(facts.suite_memory_holders));
  std::ranges::move(whole.origins, std::back_inserter(facts.suite_memory_origins));
}

}  // namespace leakwatch
