#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/fd.h"

// Finds the file that holds a process's Python interpreter, in whatever root it lives. It may block.
namespace leakwatch {

struct FileVersion {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t modified_seconds = 0;
  std::int64_t modified_ns = 0;

  auto operator<=>(const FileVersion&) const = default;
};

FileVersion version_of(const struct stat& status);

// It is only likely to hold one: nothing here reads it.
struct PythonFile {
  Fd file;
  FileVersion version;
  std::string name;  // its path, as the process has it
};

// Where os.putenv and os.unsetenv begin, from the start of the file.
struct EnvironmentCalls {
  std::uint64_t putenv_offset = 0;
  std::uint64_t unsetenv_offset = 0;
};

// Whether a file's name suggests that it holds the interpreter: python3.12, libpython3.12.so.1.0.
bool is_named_like_python(std::string_view path);

// Absent while nothing that the process has mapped suggests Python.
std::optional<PythonFile> open_python_of(int pid);

// /usr/bin/python3.
std::optional<PythonFile> open_system_python();

}  // namespace leakwatch
