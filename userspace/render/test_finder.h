#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "render/document/document.h"
#include "render/timeline.h"

namespace leakwatch {

// Finds a timeline's tests by name, with or without their package. A test is an index into its bars.
class TestFinder {
 public:
  explicit TestFinder(const Timeline& timeline);

  // A name may have run more than once.
  std::span<const int> all_named(const std::string& name) const;

  // The one in that run and process, and at that time. Failing those, the one that did the most harm.
  std::optional<int> find(const TestReference& test, std::optional<std::int64_t> micros = {}) const;

 private:
  const std::vector<Bar>& bars_;
  std::unordered_map<std::string, std::vector<int>> by_name_;  // as they are printed
};

}  // namespace leakwatch
