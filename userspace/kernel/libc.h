#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "model/fd.h"
#include "model/result.h"

// Finds the C library of any process, in whatever root it lives. All of it may block.
namespace leakwatch {

struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

struct Libc {
  Fd file;
  FileId id;
  std::string name;  // its path, as the process has it
};

// Where a library's code is, from the start of its file.
struct EnvironmentCalls {
  std::uint64_t setenv_offset = 0;
  std::uint64_t unsetenv_offset = 0;
};

Result<Libc> open_own_libc();

// glibc or musl. Absent while the loader has not mapped it yet, and for a static program.
std::optional<Libc> open_libc_of(int pid);

// It parses the file, so for a library of another's, use the symbolizer's confined inspect_libc().
Result<EnvironmentCalls> find_environment_calls(int library);

}  // namespace leakwatch
