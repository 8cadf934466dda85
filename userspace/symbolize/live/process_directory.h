#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/access.h"
#include "model/fd.h"
#include "model/identity.h"

namespace leakwatch {

// The /proc directory of one process. Once that has gone, everything here fails, even if its pid
// is used again. Reading memory or mappings waits for a lock that the process may hold for long.
class ProcessDirectory {
 public:
  static std::optional<ProcessDirectory> open(Identity identity);

  int pid() const { return pid_; }

  // Each is empty on failure.
  Fd open_file(const std::string& name) const;
  std::string read(const std::string& name) const;
  std::string link(const std::string& name) const;
  std::vector<int> numbers_in(const std::string& directory) const;

  // 'R', 'S', 'D', 'T', 'Z'… as ps has them, or 0 if the thread has gone.
  char state(int tid) const;
  std::string name(int tid) const;
  bool has_live_thread() const;
  // Absent once it has gone.
  std::optional<Credentials> credentials() const;

  // Returns 0 or an errno.
  int send(int signal) const;

 private:
  ProcessDirectory(int pid, Fd directory) : pid_(pid), directory_(std::move(directory)) {}

  int pid_;
  Fd directory_;
};

// "task/TID/name"
std::string thread_file(int tid, const char* name);

}  // namespace leakwatch
