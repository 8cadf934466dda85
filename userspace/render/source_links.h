#pragma once

#include <string>
#include <string_view>

#include "model/report.h"

namespace leakwatch {

// Addresses in a job's repository, at its commit. Each is empty where CI did not tell enough, or the
// repository's host is of no known kind. The job's fields are a user's text.
class SourceLinks {
 public:
  SourceLinks() = default;
  // `directory` is where the run began.
  SourceLinks(const Job& job, std::string_view directory);

  const std::string& directory() const { return directory_; }
  std::string commit() const;
  // Only for the project's own files.
  std::string line(const Frame& frame) const;

 private:
  enum class Forge { github, gitlab, bitbucket, azure };

  void find_repository(const Job& job);

  Forge forge_ = Forge::github;
  std::string repository_;
  std::string commit_;
  std::string workspace_;
  std::string directory_;
};

// The address itself if it is a plain web page's, and else empty.
std::string web_address(std::string_view url);

}  // namespace leakwatch
