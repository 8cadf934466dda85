#pragma once

#include <functional>
#include <memory>

#include "codec/declare.h"
#include "shared_store/background_thread.h"
#include "shared_store/spool.h"

namespace leakwatch {

// How long a job waits for its uploads: for a store that is silent, and in all.
inline constexpr Nanos kJobBearsSilenceFor = 2s;
inline constexpr Nanos kJobWaitsAtMost = 5s;
// How long an agent that is ending goes on trying. Jobs wait only ten seconds for a service that restarts.
inline constexpr Nanos kAgentFlushesFor = 5s;

struct UploadStatus {
  std::string location;
  std::int64_t waiting = 0;    // of this process's uploads
  std::int64_t unspooled = 0;  // of those, the ones that end with it
  std::int64_t dropped = 0;    // since it began
  bool is_moving = false;      // something waits, and the store is taking it
  bool is_silent = false;
  std::string problem;  // of the last try, if that failed
};

LEAKWATCH_DECLARE_JSON(UploadStatus);

// Returns the last status, once nothing moves any more or a job has waited long enough.
UploadStatus wait_as_a_job(const std::function<UploadStatus()>& status);

// What a job is told of it. Empty if all has gone well.
std::string describe_backlog(const UploadStatus& status);

// Writes uploads to a shared store, on a thread of its own, and tries again for as long as it lives. They
// wait in a spool, which the next uploader on this host takes over. Any thread may call it.
class Uploader {
 public:
  using OpenStore = std::function<Result<std::unique_ptr<ObjectStore>>(TransferPatience)>;
  struct Options {
    std::string location;
    OpenStore open;
    std::string spool_folder;
    SpoolLimits limits;
    std::function<void(const std::string&)> tell;  // of each outage and each loss. It may be empty
  };

  static Options options_for(const StoreLocation& location, const std::string& state_directory);

  explicit Uploader(Options options);

  // It waits for the spool's disk, and never for the store. One that could not be made counts as dropped.
  void add(Result<Upload> upload);

  UploadStatus status() const;

  // Tries at once, and returns when all has gone, after three failures, or after that time.
  void flush(Nanos limit);

 private:
  class Queue;

  std::shared_ptr<Queue> queue_;
  BackgroundThread thread_;
};

}  // namespace leakwatch
