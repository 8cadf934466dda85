#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/embedded.h"

// Adapters reach a runner through its environment alone.
namespace leakwatch {

// Each path starts with "adapters/".
std::span<const EmbeddedFile> adapter_files();

struct Variable {
  std::string name;
  std::string value;
};

// What to set for adapters that were unpacked in `folder`. The user's own values are kept, and come first.
std::vector<Variable> injected_variables(const std::string& folder,
                                         const std::function<const char*(const char*)>& current_value);

}  // namespace leakwatch
