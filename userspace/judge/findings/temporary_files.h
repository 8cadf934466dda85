#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

// What a path says of a file: whether it is a temporary one, and which others are like it.
namespace leakwatch {

// Where a run's tests may put what is not meant to last.
class TemporaryPlaces {
 public:
  // For the value of TMPDIR.
  void add(std::string_view folder);

  // Whether a test that leaves this has left a temporary file. It has not in the checkout, which is where
  // `directory` is, nor in a cache, nor in a folder that a runner keeps on purpose. `is_in_leftover` says
  // that a folder above it is such a file.
  bool is_temporary(std::string_view path, std::string_view directory, bool is_in_leftover) const;

 private:
  std::set<std::string> folders_{"/tmp", "/var/tmp"};
};

// For each path, the same with what varies in it folded: "/tmp/shop-store-*". The paths tell what varies.
std::vector<std::string> file_patterns(std::span<const std::string_view> paths);

}  // namespace leakwatch
