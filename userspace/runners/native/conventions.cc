#include "runners/conventions.h"

namespace leakwatch {

Conventions native_conventions() {
  return {.helpers = {{"bazel(*) *"},
                      {"*A-server.jar*"},
                      {"*/conmon --api-version *"},
                      {"catatonit -P"},
                      {"*/slirp4netns *"},
                      {"*/aardvark-dns *"},
                      {"rootlessport*"}},
          .runner_frames = {{"*", "testing::*"},
                            {"*", "void testing::*"},
                            {"*", "bool testing::*"},
                            {"*", "RUN_ALL_TESTS*"},
                            {"*gtest_main.cc"}},
          .library_frames = {{"*/third_party/*"}, {"*/_deps/*"}},
          // A static program holds its C library, whose sources may have been anywhere.
          .runtime_frames = {{"*/libc.so*"},
                             {"*/libstdc++*"},
                             {"*/ld-linux*"},
                             {"*/libasan*"},
                             {"*/include/c++/*"},
                             {"/usr/include/*"},
                             {"*sysdeps/*"},
                             {"./libio/*"},
                             {"./malloc/*"},
                             {"./nptl/*"},
                             {"[*"},
                             {"*", "std::*"},
                             {"*", "_start"},
                             {"*", "__libc_*"},
                             {"*", "__GI_*"},
                             {"*", "_IO_*"},
                             {"*.c", "__*"},
                             {"*", "operator new*"}},
          .advice = {{"zombie *", "Wait for the child, even after killing it."}},
          .exit_rule = ExitRule::joins_threads,  // in the destructor of a static
          .worker_options = {{"ctest", "-j "}}};
}

}  // namespace leakwatch
