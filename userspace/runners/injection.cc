#include "runners/injection.h"

#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {

std::string Injection::value_of(const char* name) const {
  const char* value = environment_(name);
  return value ? value : "";
}

bool Injection::can_be_an_option(const std::string& path, int access_mode) const {
  return path.find_first_of(" \t\n\"'\\=") == std::string::npos && access(path.c_str(), access_mode) == 0;
}

std::string& Injection::append(const char* name, char separator, const std::string& addition,
                               std::string fallback) {
  std::string value = value_of(name);
  if (value.empty()) value = std::move(fallback);
  if (std::ranges::count(split(value, separator), addition) == 0)
    value += value.empty() ? addition : separator + addition;
  return variables_.emplace_back(Variable{name, std::move(value)}).value;
}

Injection inject_adapters(const std::string& folder, const Environment& environment,
                          const InjectionRequest& request) {
  Injection injection(folder, environment, request);
  for (const Runtime& runtime : known_runtimes()) {
    if (runtime.inject) runtime.inject(injection);
  }
  return injection;
}

}  // namespace leakwatch
