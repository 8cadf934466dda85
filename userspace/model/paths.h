#pragma once

#include <set>
#include <string_view>

// For absolute paths without "." or "..".
namespace leakwatch {

// How the variable that moves temporary files begins. The probes compare eight bytes.
inline constexpr std::string_view kTemporaryFolderVariable = "TMPDIR=/";

// Whether `path` is that folder, or is below it.
constexpr bool is_within(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

// The root is its own folder.
constexpr std::string_view folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : path.substr(0, slash);
}

inline bool is_below_any(std::string_view path, const std::set<std::string_view>& folders) {
  while (path != "/") {
    path = folder_of(path);
    if (folders.contains(path)) return true;
  }
  return false;
}

}  // namespace leakwatch
