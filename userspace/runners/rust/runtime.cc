#include "runners/runtime.h"

#include "runners/rust/runners.h"

namespace leakwatch {

// No name shows that a program is Rust's, so its processes count as native.
Runtime rust_runtime() {
  return {.name = "Rust",
          .runners = {nextest_runner(), libtest_runner()},
          .rules = {{"cargo test", "cargo test *"},
                    {"cargo test", "cargo t *"},
                    {"cargo test", "cargo +* test *"},
                    {"nextest", "cargo-nextest nextest run *"}}};
}

}  // namespace leakwatch
