#pragma once

#include <string>

namespace leakwatch {

// While it lives, spdlog writes to stderr from a thread of its own, so a stuck reader stops nothing.
// Each message is one inert line, and each level has a budget of lines.
class ServiceLog {
 public:
  explicit ServiceLog(const std::string& level);
  ServiceLog(const ServiceLog&) = delete;
  ~ServiceLog();
};

void set_log_level(const std::string& level);

}  // namespace leakwatch
