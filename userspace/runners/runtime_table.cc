// The one list of runtimes. Each is described by runtime.cc in its own folder.
#include "runners/runtime.h"

namespace leakwatch {

Runtime go_runtime();
Runtime jvm_runtime();
Runtime managed_runtime();
Runtime native_runtime();
Runtime node_runtime();
Runtime python_runtime();
Runtime ruby_runtime();
Runtime rust_runtime();
Runtime script_runtime();

// Where the runners of several claim one process, the earlier is the outer test.
std::span<const Runtime> known_runtimes() {
  static const std::vector<Runtime> runtimes{native_runtime(), rust_runtime(),   script_runtime(),
                                             go_runtime(),     python_runtime(), node_runtime(),
                                             jvm_runtime(),    ruby_runtime(),   managed_runtime()};
  return runtimes;
}

}  // namespace leakwatch
