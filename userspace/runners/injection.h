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

using Environment = std::function<const char*(const char*)>;

// What a runner is given, to add its adapter to the environment.
class Injection {
 public:
  Injection(std::string folder, Environment environment)
      : folder_(std::move(folder)), environment_(std::move(environment)) {}

  std::string path_of(std::string_view adapter) const {
    return folder_ + "/adapters/" + std::string(adapter);
  }
  std::string value_of(const char* name) const;

  // Most runtimes refuse to start if an option names a missing file, or a path that has a space.
  bool can_be_an_option(const std::string& path, int access_mode) const;

  // The user's value, or else `fallback`, is kept and comes first. Nothing is added twice.
  void append(const char* name, char separator, const std::string& addition, std::string fallback = {});

  const std::vector<Variable>& variables() const { return variables_; }

 private:
  std::string folder_;
  Environment environment_;
  std::vector<Variable> variables_;
};

// What to set for adapters that were unpacked in `folder`.
std::vector<Variable> injected_variables(const std::string& folder, const Environment& environment);

}  // namespace leakwatch
