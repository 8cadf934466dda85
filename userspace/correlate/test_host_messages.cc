// TestHost: what an adapter says of the things in its process.
#include <algorithm>

#include "correlate/test_host.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxHoldersOfThing = 2;
constexpr Nanos kLongestFinaliser = 50ms;

template <typename Entry>
void add_holder(Entry* entry, const std::string& chain) {
  if (entry && !chain.empty() && entry->held_by.size() < kMaxHoldersOfThing) entry->held_by.push_back(chain);
}

}  // namespace

bool TestHost::apply_message(const AdapterMessage& message, int tid, Nanos time) {
  using Verb = AdapterMessage::Verb;
  using Subject = AdapterMessage::Subject;
  give_up_pending_drop();
  if (message.subject == Subject::next_closed_handle) {
    if (message.verb == Verb::dropped && !done_at_) pending_drop_ = {message, tid, time};
  } else if (message.subject == Subject::handle) {
    hear_of_handle(message);
  } else if (message.subject == Subject::memory) {
    hear_of_memory(message, tid);
  } else if (message.subject != Subject::none) {
    hear_of_thread(message, tid);
  } else if (message.verb == Verb::gone) {
    reported_.take_back(message.id, message.late);
  } else if (message.verb == Verb::left || message.verb == Verb::dropped) {
    return hear_of_leftover(message, tid) || message.verb == Verb::dropped;  // a note is not missed
  }
  return true;
}

bool TestHost::hear_of_leftover(const AdapterMessage& message, int tid) {
  const std::optional<Owner> owner =
      message.unowned ? Owner{Owner::Kind::between_tests} : owner_named(message.name, tid);
  if (!owner) return true;
  const bool is_task = message.verb == AdapterMessage::Verb::left;
  const std::string_view usual_type = is_task ? "task" : "handle";
  const Fate task_fate = message.late ? Fate::ended_late : Fate::held;
  Leftover leftover{.kind = is_task ? FindingKind::tasks : FindingKind::handles,
                    .type = message.type.empty() ? std::string(usual_type) : message.type,
                    .target = message.text,
                    .fate = is_task ? task_fate : Fate::dropped,
                    .origin = reported_.origin_of(message)};
  return reported_.add({*owner, std::move(leftover), message.count}, message.id);
}

// A name that no test has is blamed on nobody, rather than on whichever test is running.
std::optional<Owner> TestHost::owner_named(const std::string& name, int tid) {
  if (name.empty() || repeat_) return owner_for(tid);
  const std::optional<TestId> id = tests_.find(name, pid_);
  return id ? std::optional(Owner::test(*id)) : std::nullopt;
}

void TestHost::hear_of_handle(const AdapterMessage& message) {
  auto* entry = handles_.find(message.number);
  if (!entry) return;
  Handle& handle = entry->thing;
  if (message.verb == AdapterMessage::Verb::holder) add_holder(entry, message.text);
  if (message.verb == AdapterMessage::Verb::origin) {
    if (OriginRef origin = reported_.origin_of(message)) handle.origin = std::move(origin);
  }
  if (message.verb != AdapterMessage::Verb::dropped) return;

  // After `done`, the handle has been judged as held, unless the adapter's last collection closes it.
  if (done_at_) return;
  Reported::Thing thing{entry->owner,
                        {.type = handle.kind,
                         .target = handle.target,
                         .fate = Fate::dropped,
                         .origin = handle.origin ? handle.origin : reported_.origin_of(message)}};
  handles_.forget(message.number);
  reported_.add(std::move(thing));
}

void TestHost::match_pending_drop(int fd, Nanos time) {
  const auto* entry = handles_.find(fd);
  if (!pending_drop_ || !entry || time - pending_drop_->time > kLongestFinaliser) return;
  AdapterMessage& message = pending_drop_->message;
  if (message.type == "file" && base_name(message.text) != base_name(entry->thing.target)) return;
  message.number = fd;
  hear_of_handle(message);
  pending_drop_.reset();
}

// It closed nothing that the kernel knew of, so the adapter's own words are all that there is.
void TestHost::give_up_pending_drop() {
  if (const auto drop = std::exchange(pending_drop_, std::nullopt))
    hear_of_leftover(drop->message, drop->tid);
}

void TestHost::hear_of_thread(const AdapterMessage& message, int caller_tid) {
  int tid = message.subject == AdapterMessage::Subject::thread ? message.number : caller_tid;
  if (message.subject == AdapterMessage::Subject::last_started_thread) {
    const auto last = last_started_by_.find(caller_tid);
    tid = last == last_started_by_.end() ? 0 : last->second;
  }
  auto* entry = threads_.find(tid);
  if (message.verb == AdapterMessage::Verb::holder) add_holder(entry, message.text);
  if (!entry || message.verb != AdapterMessage::Verb::origin) return;
  entry->thing.is_daemon = message.daemon;
  if (!message.name.empty()) entry->thing.name = message.name;
  if (OriginRef origin = reported_.origin_of(message)) entry->thing.origin = std::move(origin);
}

void TestHost::hear_of_memory(const AdapterMessage& message, int tid) {
  std::optional<Owner> owner = owner_named(message.name, tid);
  if (!owner || owner->kind == Owner::Kind::repeat) return;
  if (message.verb == AdapterMessage::Verb::freed) heap_.release_from(*owner, message.bytes);
  if (owner->is_phase()) owner = Owner{Owner::Kind::between_tests};
  if (message.verb == AdapterMessage::Verb::holder && !message.text.empty())
    reported_.add(*owner, MemoryHolder{message.text, message.bytes, message.bounded});
  if (message.verb == AdapterMessage::Verb::origin) {
    if (OriginRef origin = reported_.origin_of(message))
      reported_.add(*owner, OriginShare{std::move(origin), message.bytes});
  }
}

void TestHost::add_reported(Facts& facts) const {
  for (const auto& [place, thing] : reported_.things()) {
    const bool dropped_between_tests =
        thing.owner.kind == Owner::Kind::between_tests && thing.leftover.fate == Fate::dropped;
    if (thing.owner.is_phase() && !dropped_between_tests) continue;
    Leftover leftover = thing.leftover;
    leftover.blame = blame(thing.owner, facts.hosts);
    facts.leftovers.insert(facts.leftovers.end(), thing.count, leftover);
  }
}

// A thread that its own clock woke last, and that then ended, was stopped by no fixture.
void TestHost::note_late_thread(const Holdings<Thread>::Entry& entry, Nanos ended_at) {
  const Thread& thread = entry.thing;
  if (entry.owner.kind != Owner::Kind::test || tests_.is_running(entry.owner)) return;
  if (runtime_->reuses_threads) return;  // it was only kept for reuse, until its time ran out
  if (running_.empty() || !thread.self_driven || runtime_->owns_thread(thread.title)) return;
  const Test& test = tests_[entry.owner.index];
  if (ended_at < origin_ + from_seconds(test.start_seconds + test.seconds) + kGrace) return;
  reported_.add({entry.owner,
                 {.kind = FindingKind::threads,
                  .type = "thread",
                  .target = thread.label(),
                  .fate = Fate::ended_late,
                  .origin = thread.origin}});
}

std::vector<RepeatedThing> TestHost::things_of_repeats(int first) const {
  std::vector<RepeatedThing> things;
  const auto add = [&](Owner owner, FindingKind kind, const std::string& type, const std::string& target) {
    if (owner.kind == Owner::Kind::repeat && owner.index >= first)
      things.push_back({owner.index, kind, type, target});
  };
  for (const auto& [fd, entry] : handles_.held())
    add(entry.owner, FindingKind::handles, entry.thing.kind, entry.thing.target);
  for (const auto& [tid, entry] : threads_.held()) {
    if (!runtime_->owns_thread(entry.thing.title))
      add(entry.owner, FindingKind::threads, "thread", entry.thing.label());
  }
  for (const auto& [place, thing] : reported_.things()) {
    if (thing.leftover.fate == Fate::held)
      add(thing.owner, thing.leftover.kind, thing.leftover.type, thing.leftover.target);
  }
  return things;
}

}  // namespace leakwatch
