#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "model/result.h"
#include "model/units.h"

namespace leakwatch {

// Reads to the end, which /proc files do not announce. More than `limit_bytes` is an error.
Result<std::string> read_all(int fd, Bytes limit_bytes);
Result<std::string> read_file(const std::string& path, Bytes limit_bytes);

Result<> write_all(int fd, std::string_view content);

// Writes the file whole or not at all. A device or a pipe, such as /dev/stdout, is written in place.
Result<> write_file(const std::string& path, std::string_view content);

// Whether write_file could work, found out without touching the file.
Result<> check_writable(const std::string& path);

}  // namespace leakwatch
