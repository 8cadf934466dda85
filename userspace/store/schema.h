#pragma once

#include <span>

namespace leakwatch {

// Script N takes a store from version N to N + 1; SQLite's user_version holds the version.
// A script that has been released never changes.
std::span<const char* const> schema_migrations();

}  // namespace leakwatch
