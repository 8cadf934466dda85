#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace leakwatch {

// A scratch tree that stands in for /proc and /sys.
class FakeRoot {
 public:
  FakeRoot() : path_(std::filesystem::temp_directory_path() / "leakwatch-root-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) std::abort();
  }
  FakeRoot(const FakeRoot&) = delete;
  ~FakeRoot() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(path_ + file).parent_path());
    std::ofstream(path_ + file) << text;
  }

 private:
  std::string path_;
};

}  // namespace leakwatch
