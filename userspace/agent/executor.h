#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "agent/loop.h"

namespace leakwatch {

using ClientId = std::uint64_t;

// Work is kept apart by what it may wait for, so that a stuck process cannot delay the store, nor a slow disk
// an alert. Each lane does one job at a time.
enum class JobLane {
  store,      // writes
  queries,    // clients' reads of the store
  judge,      // turns runs into reports
  replies,    // encodes reports and recordings for clients
  stacks,     // pauses processes and reads their stacks
  symbols,    // opens binaries, and names sampled stacks
  cgroups,    // on the way to an alert: it never waits for a process or a disk
  processes,  // command lines and descriptors
  measuring,  // smaps and tmpfs
  files,      // what runs have created, and their disks
  discovery,
  uprobes,
  container_engines,
  upkeep,
};
inline constexpr std::size_t kLaneCount = static_cast<std::size_t>(JobLane::upkeep) + 1;

struct JobTag {
  static constexpr std::int64_t kAgent = -1;

  JobLane lane;
  std::int64_t user = kAgent;  // the users of a lane take turns, and each has a queue of their own
  ClientId client = 0;         // by which it can be cancelled
};

// Does all of the agent's blocking work, on a fixed number of threads and with bounded queues.
class Executor {
 public:
  explicit Executor(Loop& loop);
  ~Executor() { shut_down(); }

  // `then` gets the result of `work`, on the loop. `work` may take a std::stop_token. Returns false, and
  // calls neither, if that user's queue is full.
  template <typename Work, typename Then>
  bool submit(JobTag tag, Work work, Then then) {
    return enqueue(tag, [&loop = loop_, work = std::move(work),
                         then = std::move(then)](const std::stop_token& stop) mutable {
      auto result = std::make_shared<decltype(call(work, stop))>(call(work, stop));
      loop.post([result, stop, then = std::move(then)]() mutable {
        if (!stop.stop_requested()) then(std::move(*result));
      });
    });
  }

  bool submit(JobTag tag, std::function<void()> work) {
    return enqueue(tag, [work = std::move(work)](const std::stop_token&) { work(); });
  }

  // The same, but a job that is refused answers too, with `refusal`.
  template <typename Work, typename Then, typename Answer>
  void submit_or(JobTag tag, Work work, Then then, Answer refusal) {
    if (!submit(tag, std::move(work), then))
      loop_.post(
          [then = std::move(then), refusal = std::move(refusal)]() mutable { then(std::move(refusal)); });
  }

  // Drops the client's waiting jobs, and asks those under way to stop.
  void cancel(ClientId client);

  // Jobs waiting or under way: one user's, or everyone's.
  std::size_t backlog(JobLane lane, std::optional<std::int64_t> user = {}) const;

  // Finishes the store's writes and the upkeep, drops the rest, and waits for the threads.
  void shut_down();

 private:
  using Body = std::function<void(const std::stop_token&)>;

  struct Job {
    Body body;
    ClientId client = 0;
  };

  struct LaneState {
    std::map<std::int64_t, std::deque<Job>> queues;  // by user
    std::int64_t last_served = 0;
    std::optional<ClientId> running_for;
    std::stop_source running_stop;
    std::condition_variable changed;
    std::thread thread;
  };

  template <typename Work>
  static auto call(Work& work, const std::stop_token& stop) {
    if constexpr (std::is_invocable_v<Work&, const std::stop_token&>) {
      return work(stop);
    } else {
      return work();
    }
  }

  bool enqueue(JobTag tag, Body body);
  void serve(LaneState& lane);

  Loop& loop_;
  mutable std::mutex mutex_;
  std::array<LaneState, kLaneCount> lanes_;
  bool ending_ = false;
};

}  // namespace leakwatch
