#include "runners/runtime.h"

#include "runners/script/runners.h"

namespace leakwatch {

Runtime script_runtime() {
  return {.name = "script",
          .programs = {"perl*", "bash", "dash", "sh", "zsh"},
          .is_interpreter = true,
          .options_with_values = {"-I"},
          .runners = {bats_runner(), prove_runner()},
          .rules = {{"prove", "prove *"}, {"bats", "bats *"}}};
}

}  // namespace leakwatch
