#pragma once

#include <functional>
#include <future>
#include <thread>

#include "model/units.h"

namespace leakwatch {

// A thread that takes no signals, and that cannot hold up its process: a call into a dead network file
// system may never return. So its work must own all that it uses.
class BackgroundThread {
 public:
  BackgroundThread(const char* name, std::function<void(const std::stop_token&)> work);
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;

  // Asks it to stop, and leaves it behind if it does not do so at once.
  ~BackgroundThread();

  // Whether the work has ended, by then at the latest.
  bool wait_for(Nanos time) const { return ended_.wait_for(time) == std::future_status::ready; }

 private:
  std::future<void> ended_;
  std::jthread thread_;
};

}  // namespace leakwatch
