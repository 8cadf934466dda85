#pragma once

#include <string>
#include <string_view>

#include "bpf/records.h"
#include "model/event.h"

namespace leakwatch {

// A path, from the names that the probes collected leaf first. Its bytes are left as they are.
std::string join_path(std::string_view names);

// `path` is the part of the record's path that was sent.
Handle describe_handle(const lw_handle_seen& record, std::string_view path);

}  // namespace leakwatch
