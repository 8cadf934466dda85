#include "runners/conventions.h"

#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {

const HelperProcess* find_helper(std::string_view command) {
  for (const Runtime& runtime : known_runtimes()) {
    for (const HelperProcess& helper : runtime.conventions.helpers) {
      if (glob_match(helper.command, command)) return &helper;
    }
  }
  return nullptr;
}

}  // namespace leakwatch
