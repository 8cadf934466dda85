#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/report.h"

namespace leakwatch {

struct SourcePlace {
  std::string file;  // from the top of the repository
  std::optional<int> line;
};

using PlaceFinder = std::function<std::optional<SourcePlace>(const Finding&)>;

// GitHub's workflow commands for the worst findings, a line each. Those of severity `failing` or
// higher are errors, and the rest warnings. Notes get none unless they fail.
std::string github_annotations(const Report& report, Severity failing, const PlaceFinder& place_of);

}  // namespace leakwatch
