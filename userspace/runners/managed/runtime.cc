#include "runners/runtime.h"

namespace leakwatch {

// Runtimes with a collector, whose tests are seen only if they send markers.
Runtime managed_runtime() {
  return {
      .name = "managed", .programs = {"php*", "lua*", "dotnet", "mono", "beam.smp"}, .has_collector = true};
}

}  // namespace leakwatch
