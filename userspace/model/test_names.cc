#include "model/test_names.h"

#include <fmt/core.h>

#include "model/text.h"

namespace leakwatch {

std::string full_test_name(std::string_view name, std::string_view package) {
  return package.empty() ? std::string(name) : fmt::format("{} ({})", name, package);
}

std::vector<std::string> full_test_names(const std::vector<std::string>& names,
                                         const TestPackages& packages) {
  std::vector<std::string> full;
  for (const std::string& name : names) {
    const auto own = packages.find(name);
    if (own == packages.end() || own->second.empty()) {
      full.push_back(name);
    } else {
      for (const std::string& package : own->second) full.push_back(full_test_name(name, package));
    }
  }
  return full;
}

bool matches_test(std::string_view pattern, std::string_view name, std::string_view package) {
  return glob_match(pattern, name) ||
         (!package.empty() && glob_match(pattern, full_test_name(name, package)));
}

}  // namespace leakwatch
