#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/result.h"

namespace leakwatch {

void print_to_stderr(std::string_view text);

// "leakwatch: line", on stderr. The line may hold anyone's text.
void print_notice(std::string_view line);
void print_error(const Error& error);

// Only on a terminal, and never with NO_COLOR set.
bool wants_colour(int fd);

// To the file, whole or not at all; or to stdout, where `path` is empty or "-". Gives exit status 0.
Result<int> deliver(const std::string& path, std::string_view content);

// Whether each flag's file can be written, and no two flags name the same one.
Result<> check_output_files(const std::map<std::string, std::string>& paths_by_flag);

}  // namespace leakwatch
