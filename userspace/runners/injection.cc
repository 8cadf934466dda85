#include "runners/injection.h"

#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "runners/runner.h"

namespace leakwatch {

std::string Injection::value_of(const char* name) const {
  const char* value = environment_(name);
  return value ? value : "";
}

bool Injection::can_be_an_option(const std::string& path, int access_mode) const {
  return path.find_first_of(" \t\n\"'\\=") == std::string::npos && access(path.c_str(), access_mode) == 0;
}

void Injection::append(const char* name, char separator, const std::string& addition, std::string fallback) {
  std::string value = value_of(name);
  if (value.empty()) value = std::move(fallback);
  if (std::ranges::count(split(value, separator), addition) == 0)
    value += value.empty() ? addition : separator + addition;
  variables_.push_back({name, std::move(value)});
}

std::vector<Variable> injected_variables(const std::string& folder, const Environment& environment) {
  Injection injection(folder, environment);
  for (const Runner& runner : known_runners()) {
    if (runner.inject) runner.inject(injection);
  }
  return injection.variables();
}

}  // namespace leakwatch
