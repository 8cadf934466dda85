#pragma once

#include <map>
#include <span>
#include <string>

#include "symbolize/live/process_directory.h"

namespace leakwatch {

// Says what descriptors lead to, among the processes of one run.
class DescriptorNames {
 public:
  explicit DescriptorNames(std::span<const ProcessDirectory> processes) : processes_(processes) {}

  // "a pipe whose other end is held by sleep (pid 41)", "a socket to 127.0.0.1:5432", or a path.
  std::string describe(const ProcessDirectory& process, int fd);

 private:
  std::string describe_pipe(const ProcessDirectory& process, int fd, const std::string& target);
  void index_pipes();

  std::span<const ProcessDirectory> processes_;
  std::optional<std::multimap<std::string, std::pair<const ProcessDirectory*, int>>> pipes_;
};

// The numbers that follow `key` at the start of lines of /proc/PID/fdinfo/FD.
std::vector<int> descriptor_info(const ProcessDirectory& process, int fd, std::string_view key, int base);

// "a, b, c and 4 more"
std::string list_a_few(const std::vector<std::string>& items);

}  // namespace leakwatch
