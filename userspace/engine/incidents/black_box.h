#pragma once

#include "engine/pressure/memory_watch.h"
#include "judge/incident/timeline_buffer.h"

namespace leakwatch {

// Records the host to the store, often enough that a power cut loses little.
class BlackBox : public Observer {
 public:
  // A job's own agent writes nothing until it has run for a while, or has seen trouble.
  BlackBox(const RunTable& runs, const MemoryWatch& memory, HistoryStore& store, Clock& clock,
           bool saves_at_once);

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  bool is_busy() const override { return sampling_finely_; }
  void on_run_ending(const WatchedRun& run) override;
  void on_stop() override;

  // Keeps every sample from shortly before this moment until a while after, and saves at once.
  void mark_event(Nanos now);
  // Adds a point for the moment at which a run or a process is about to lose its memory.
  void record_worst(Nanos now);
  // Saves the incident's latest state with the next samples, which is within a second.
  void keep(StoredIncident incident);

 private:
  struct TestCursor {
    TestId next = 0;
    std::vector<TestId> running;
  };

  HostFrame unbalanced_frame_at(Nanos now) const;
  void add_frame(HostFrame frame);
  void note_tests(const WatchedRun& run, Nanos now, bool running_too);
  void save(Nanos now);
  void on_saved(const Result<>& saved, std::vector<StoredIncident> incidents);

  const RunTable& runs_;
  const MemoryWatch& memory_;
  HistoryStore& store_;
  Clock& clock_;
  TimelineBuffer buffer_;
  std::map<RunKey, TestCursor> cursors_;
  std::map<std::string, StoredIncident> unsaved_;  // by id
  std::optional<Nanos> event_at_;
  bool sampling_finely_ = false;
  Nanos saved_at_;
  bool has_begun_saving_;
  bool saving_ = false;
  bool failing_ = false;
};

}  // namespace leakwatch
