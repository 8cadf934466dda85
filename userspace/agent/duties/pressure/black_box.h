#pragma once

#include <map>

#include "agent/duties/pressure/memory_watch.h"
#include "judge/incident/reel.h"
#include "store/black_box.h"

namespace leakwatch {

// Records the host to the store, often enough that a power cut loses little.
class BlackBox : public Duty {
 public:
  BlackBox(Agent& agent, const MemoryWatch& memory);

  void on_tick(Nanos now) override;
  bool is_busy() const override { return sampling_finely_; }
  Epilogue on_run_ending(WatchedRun& run) override;
  void on_stop() override;

  // Keeps every sample from shortly before this moment until a while after, and saves at once.
  void mark_event(Nanos now);

  // Saves the incident's latest state with the next recording, which comes within a second.
  void keep(StoredIncident incident);

 private:
  struct TestCursor {
    TestId next = 0;
    std::vector<TestId> running;
  };

  HostFrame frame_at(Nanos now) const;
  void note_tests(const WatchedRun& run, Nanos now, bool running_too);
  void save(Nanos now);
  void on_saved(const Result<>& saved, std::vector<StoredIncident> incidents);
  void prune(Nanos now);

  Agent& agent_;
  const MemoryWatch& memory_;
  Recorder recorder_;
  Reel reel_;
  std::map<RunKey, TestCursor> cursors_;
  std::map<std::string, StoredIncident> unsaved_;  // by id
  std::optional<Nanos> event_at_;
  bool sampling_finely_ = false;
  Nanos saved_at_{};
  Nanos prune_at_{};
  bool saving_ = false;
  bool has_saved_ = false;
  bool failing_ = false;
};

}  // namespace leakwatch
