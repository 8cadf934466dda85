// The one list of runtimes. Each is described by runtime.cc and conventions.cc in its own folder.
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

Conventions go_conventions();
Conventions jvm_conventions();
Conventions native_conventions();
Conventions node_conventions();
Conventions python_conventions();
Conventions ruby_conventions();
Conventions rust_conventions();

// Where the runners of several claim one process, the earlier is the outer test.
std::span<const Runtime> known_runtimes() {
  const auto with = [](Runtime runtime, Conventions conventions) {
    runtime.conventions = std::move(conventions);
    return runtime;
  };
  static const std::vector<Runtime> runtimes{with(native_runtime(), native_conventions()),
                                             with(rust_runtime(), rust_conventions()),
                                             script_runtime(),
                                             with(go_runtime(), go_conventions()),
                                             with(python_runtime(), python_conventions()),
                                             with(node_runtime(), node_conventions()),
                                             with(jvm_runtime(), jvm_conventions()),
                                             with(ruby_runtime(), ruby_conventions()),
                                             managed_runtime()};
  return runtimes;
}

}  // namespace leakwatch
