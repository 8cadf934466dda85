#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/embedded.h"

// Adapters reach a runner through its environment alone.
namespace leakwatch {

// Each path is as it is below runners/: "node/adapter/preload.cjs".
std::span<const EmbeddedFile> adapter_files();

struct Variable {
  std::string name;
  std::string value;
};

using Environment = std::function<const char*(const char*)>;

struct InjectionRequest {
  std::vector<std::string> command;  // empty if it is not known
  bool wants_stacks = false;         // a guard may ask the runtime to print them
};

// What a runtime is given, to add its adapter to the environment.
class Injection {
 public:
  Injection(std::string folder, Environment environment, InjectionRequest request)
      : folder_(std::move(folder)), environment_(std::move(environment)), request_(std::move(request)) {}

  const InjectionRequest& request() const { return request_; }
  std::string path_of(std::string_view adapter) const { return folder_ + "/" + std::string(adapter); }
  std::string value_of(const char* name) const;

  // Most runtimes refuse to start if an option names a missing file, or a path that has a space.
  bool can_be_an_option(const std::string& path, int access_mode) const;

  // The user's value, or else `fallback`, is kept and comes first. Nothing is added twice.
  std::string& append(const char* name, char separator, const std::string& addition,
                      std::string fallback = {});

  const std::vector<Variable>& variables() const { return variables_; }

  // Tells the user why an adapter cannot be used.
  void add_notice(std::string text) { notices_.push_back(std::move(text)); }
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  std::string folder_;
  Environment environment_;
  InjectionRequest request_;
  std::vector<Variable> variables_;
  std::vector<std::string> notices_;
};

// What to set for adapters that were unpacked in `folder`.
Injection inject_adapters(const std::string& folder, const Environment& environment,
                          const InjectionRequest& request);

}  // namespace leakwatch
