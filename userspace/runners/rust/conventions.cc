#include "runners/conventions.h"

namespace leakwatch {

Conventions rust_conventions() {
  return {.helpers = {{"*sccache"}},
          .runner_frames = {{"*/library/test/*"}, {"*", "test::run_test*"}, {"*", "test::__rust_begin*"}},
          .library_frames = {{"*/.cargo/*"}, {"/usr/share/cargo/*"}},
          .runtime_frames = {{"/rustc/*"},
                             {"*/.rustup/*"},
                             {"/usr/src/rustc*"},
                             {"library/*.rs"},
                             {"*/libstd-*"},
                             {"*", "core::*"},
                             {"*", "alloc::*"},
                             {"*", "<std::*"},
                             {"*", "<core::*"},
                             {"*", "<alloc::*"},
                             {"*", "<[*]>::*"},
                             {"*", "<str>::*"},
                             {"*", "<* as alloc::vec::*"},
                             {"*", "__rust_*"},
                             {"*", "__rustc::*"},
                             {"*", "_RN*"}},
          .advice =
              {{"process *",
                "Dropping a Child does not end it: kill and wait in a guard's Drop, which a panic runs too."},
               {"zombie *", "Dropping a Child does not wait for it: call wait()."}},
          .worker_options = {{"cargo-nextest", "--test-threads "}}};
}

}  // namespace leakwatch
