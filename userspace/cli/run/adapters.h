#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "runners/injection.h"

namespace leakwatch {

// Unpacks the adapters below `base`, unless they are there, and returns their folder. It is named for
// their contents and is never changed or removed, because a daemon that a suite leaves keeps the
// variables, and Node, Ruby and Java refuse to start once a file that those name has gone.
Result<std::string> install_adapters(const std::string& base);

// What to set for the adapters in `folder`. Prints a notice for each that cannot be used.
std::vector<Variable> variables_for(const std::string& folder, const InjectionRequest& request);

// What to add to this command's environment. `is_guarded` says that its stacks may be wanted.
Result<std::vector<Variable>> variables_for(const std::vector<std::string>& command, bool is_guarded);

// A folder of this user's own that others can read, since a suite may change user.
Result<std::string> own_adapter_base();

}  // namespace leakwatch
