#pragma once

#include <string>
#include <string_view>

// Things with one cause differ in their details. These fold the details away.
#include "model/event.h"
#include "model/incident.h"

namespace leakwatch {

// "file /tmp/pytest-of-ci/*/state.db", "tcp client 127.0.0.1:*", "thread worker-*".
std::string pattern_of(std::string_view type, std::string_view target);

// The type that a pattern begins with: "file", "tcp client".
std::string_view type_in_pattern(std::string_view pattern);

// The pattern of a path alone.
std::string path_pattern_of(std::string_view path);

// "goroutine pool.worker.func*". A task's name is no path or address, and may hold a line number.
std::string task_pattern_of(std::string_view type, std::string_view name);

// The same for all files of one folder and extension. Empty where that would say too little.
std::string folder_pattern_of(std::string_view type, std::string_view target);

// The `most` commonest patterns, commonest first.
std::vector<HandleGroup> group_handles(const std::vector<Handle>& handles, std::size_t most);

// A test's name without its parameters and numbers: one function, however often it runs.
std::string test_family(std::string_view name);

// Its file, class or package. Empty where the name shows none.
std::string test_module(std::string_view name);

}  // namespace leakwatch
