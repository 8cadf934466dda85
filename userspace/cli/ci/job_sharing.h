#pragma once

#include <memory>
#include <optional>

#include "shared_store/uploader.h"

namespace leakwatch {

// Gets a command's reports into a shared store, where no private agent sees to that. It never fails, and
// keeps a job waiting only as wait_as_a_job does. It has threads, so make it after the last fork.
class JobSharing {
 public:
  // For runs that the service has watched. One that has the same store sends them itself.
  static JobSharing beside_service(const StoreLocation& location);
  static JobSharing alone(const StoreLocation& location);

  bool needs_reports() const { return uploader_ != nullptr; }

  // Asks the service for the incidents that involve this run, and sends them as they grow.
  void follow_incidents(std::string run_id);

  void add(const Report& report);

  // Waits, and says what has not gone.
  void finish();

 private:
  class IncidentFollower;

  std::shared_ptr<Uploader> uploader_;
  std::shared_ptr<IncidentFollower> follower_;
  std::unique_ptr<BackgroundThread> following_;
};

}  // namespace leakwatch
