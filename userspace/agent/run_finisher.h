#pragma once

#include "agent/async_store.h"
#include "agent/ports/run_clients.h"
#include "agent/sources/last_reader.h"
#include "agent/sources/shared_memory_sampler.h"
#include "engine/containers/container_watch.h"
#include "engine/guards/lingering.h"
#include "host/limits.h"

namespace leakwatch {

struct FinishedRun {
  Report report;
  std::vector<Event> closing_events;  // those that came after RunEnded
};

// Takes each run from its end to its stored report: the last blocking reads, the verdict, the stacks' names.
class RunFinisher : public Observer {
 public:
  using OnFinished = std::function<void(Result<std::shared_ptr<const FinishedRun>>)>;

  RunFinisher(RunTable& runs, Lingering& lingering, ContainerWatch& containers, Observer& observers,
              RunClients& clients, const SharedMemorySampler& shared_memory, Executor& executor,
              AsyncStore& store, Clock& clock)
      : runs_(runs),
        lingering_(lingering),
        containers_(containers),
        observers_(observers),
        clients_(clients),
        shared_memory_(shared_memory),
        executor_(executor),
        store_(store),
        clock_(clock) {}

  void add(LastReader& reader) { last_readers_.push_back(&reader); }

  void on_tick(Nanos) override { finish_ended(); }

  // Finishes the runs whose first process has ended, but for those whose client has yet to say so.
  void finish_ended();
  // The client has said so. `then` is called once the report is stored.
  void release(RunKey key, OnFinished then);
  // For a run that goes on.
  void finish_now(RunKey key, std::string gap, OnFinished then = nullptr);

  // Whether some run that the viewer may read has ended, and is not in the store yet.
  bool is_finishing(const Viewer& viewer) const;

 private:
  bool is_due(const WatchedRun& run) const;
  FinishedRun close(WatchedRun& run, const SharedMemorySampler::Roots& roots,
                    const std::vector<LastReader::Reading>& readings) const;
  void store(RunKey key, const std::shared_ptr<const FinishedRun>& finished, const OnFinished& then);

  RunTable& runs_;
  Lingering& lingering_;
  ContainerWatch& containers_;
  Observer& observers_;
  RunClients& clients_;
  const SharedMemorySampler& shared_memory_;
  Executor& executor_;
  AsyncStore& store_;
  Clock& clock_;
  const LimitReader limits_;
  std::vector<LastReader*> last_readers_;
  std::map<RunKey, OnFinished> released_;
  std::map<RunKey, unsigned> being_judged_;  // with their owners
};

}  // namespace leakwatch
