#pragma once

#include "agent/agent.h"
#include "judge/pressure/suspects.h"

namespace leakwatch {

// Follows memory that is in no process: the tmpfs files and System V segments that runs create. It
// finds what a run has left at its end, and knows whose it is for as long as it stays.
class SharedMemoryWatch : public Duty {
 public:
  explicit SharedMemoryWatch(Agent& agent);

  void on_run_begun(WatchedRun& run) override;
  void on_event(const Event& event, WatchedRun* run) override;
  void on_tick(Nanos now) override;
  Epilogue on_run_ending(WatchedRun& run) override;
  void on_run_judged(const Report& report) override;

  // By test, as last measured. Runs that have ended are included.
  std::vector<Holding> holdings() const;

 private:
  // A container's paths mean something only below its own root. By mount namespace.
  using Roots = std::map<std::uint32_t, std::shared_ptr<Fd>>;

  struct Estate {
    unsigned uid = 0;
    bool run_ended = false;
    Roots roots;
    std::vector<SharedMemory> measured;
    std::vector<SharedMemory> fresh;
  };

  static std::vector<SharedMemory> measure(std::vector<SharedMemory> objects, const Roots& roots);
  void take_measurements(std::map<std::string, Estate>&& measured);

  std::map<std::string, Estate> estates_;  // by run id
  Roots host_root_;
  Nanos next_at_{};
  Worker worker_;
};

}  // namespace leakwatch
