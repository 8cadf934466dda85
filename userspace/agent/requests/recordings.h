#pragma once

#include "agent/executor.h"
#include "agent/ports/run_clients.h"
#include "engine/observer.h"

namespace leakwatch {

// Streams the events of each recorded run to its client, which writes the file. A recording that cannot keep
// up is cut off, and never holds up the agent.
class Recordings : public Observer {
 public:
  Recordings(Server& server, const RunClients& clients, Executor& executor)
      : server_(server), clients_(clients), executor_(executor) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;

  // Sends the rest and the end. What is submitted to JobLane::replies next, for that user, comes after it.
  void finish(RunKey run, const std::vector<Event>& closing_events);
  void drop(RunKey run);

 private:
  struct Stream {
    unsigned uid = 0;
    std::deque<Event> waiting;
    bool is_sending = false;
  };

  void send(RunKey run, Stream& stream, bool is_last);
  void cut_off_largest();

  Server& server_;
  const RunClients& clients_;
  Executor& executor_;
  std::map<RunKey, Stream> streams_;
  std::size_t waiting_in_all_ = 0;
};

}  // namespace leakwatch
