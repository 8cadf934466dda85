#include "runners/injection.h"

namespace leakwatch {

std::vector<Variable> injected_variables(const std::string& folder,
                                         const std::function<const char*(const char*)>& current_value) {
  const auto appended = [&](const char* name, char separator, const std::string& addition) {
    const char* value = current_value(name);
    return Variable{name, value && *value ? std::string(value) + separator + addition : addition};
  };
  // pytest finds the plugin by its dist-info. With PYTEST_PLUGINS, a test that replaces PYTHONPATH
  // for a child pytest would make that child fail.
  return {appended("PYTHONPATH", ':', folder + "/adapters/python")};
}

}  // namespace leakwatch
