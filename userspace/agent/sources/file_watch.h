#pragma once

#include "agent/executor.h"
#include "agent/sources/file_readings.h"
#include "agent/sources/last_reader.h"
#include "correlate/file_table.h"
#include "engine/run_table.h"

namespace leakwatch {

// Remembers the files that runs create, and has them measured when that matters: as a disk nears its end,
// when it refuses a run, and when a run ends. Only those measurements become a run's events.
class FileWatch : public Observer, public LastReader {
 public:
  FileWatch(RunTable& runs, Executor& executor, const Clock& clock, std::string store_directory)
      : runs_(runs), executor_(executor), clock_(clock), store_directory_(std::move(store_directory)) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override;
  Reading last_reading(const WatchedRun& run) override;

 private:
  struct WatchedFiles {
    FileTable table;
    TemporaryPlaces places;
    MountRoots roots;
    std::map<std::uint32_t, int> held;              // mount namespaces, each with a process that was in it
    std::map<std::uint32_t, FileCreated> examples;  // of each device that it writes to
    std::vector<PendingRefusal> refusals;           // until their reading has been published
    int refusals_measured = 0;
    std::int64_t refusals_unread = 0;
    bool is_reading_refusals = false;
    bool is_pruning = false;

    Nanos sample_at{};
    Nanos measure_at = Nanos::max();  // never, while its disks have room
    std::map<std::uint32_t, std::vector<DiskShare>> shares;
  };

  WatchedFiles& files_of(const WatchedRun& run);
  void on(const WatchedRun& run, const LiveProcess& process, const Event& event, const FileCreated& created);
  void on(const WatchedRun& run, const LiveProcess& process, const Event& event, const SpaceRefused& refused);
  void read_temporary_place(const WatchedRun& run, int pid);

  void hold_namespace(WatchedFiles& files, const WatchedRun& run, std::uint32_t mount_namespace, int pid);
  void release_namespaces(WatchedFiles& files, const WatchedRun& run);
  void read_refusals(WatchedFiles& files, const WatchedRun& run);
  void sample(WatchedFiles& files, const WatchedRun& run, Nanos began);
  void prune(WatchedFiles& files, const WatchedRun& run);
  // `then` is called only if the run is still open.
  template <typename Work, typename Then>
  bool submit(const WatchedRun& run, Work work, Then then);

  RunTable& runs_;
  Executor& executor_;
  const Clock& clock_;
  const std::string store_directory_;
  const MountRoots host_roots_ = MountRoots::of_the_host();
  std::map<RunKey, WatchedFiles> files_;
  std::size_t entries_in_all_ = 0;  // as of the last tick
};

}  // namespace leakwatch
