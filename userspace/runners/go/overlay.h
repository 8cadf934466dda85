#pragma once

#include <optional>
#include <set>
#include <string>

namespace leakwatch {

// Package testing has no hooks, so `go -overlay` is given copies of its files with the adapter added. This
// writes them in `folder` for each toolchain, and returns the file to name in that flag. A toolchain whose
// sources are not as the adapter expects is left out; with none left, there is no file.
std::optional<std::string> write_go_overlay(const std::set<std::string>& roots, const std::string& folder);

}  // namespace leakwatch
