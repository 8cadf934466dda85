# The build for editing and testing: no optimiser, a fast linker, and the libraries' headers compiled
# once for all layers. It needs clang, whose precompiled headers can hold template instances.

set(CMAKE_CXX_FLAGS_RELEASE "-O0 -pthread -fpch-instantiate-templates -Xclang -fno-pch-timestamp")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE "-fuse-ld=lld")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)

file(CONFIGURE OUTPUT library_headers.cc CONTENT "")
add_library(library_headers OBJECT ${PROJECT_BINARY_DIR}/library_headers.cc)
target_link_libraries(library_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog tl::expected)
target_precompile_headers(library_headers PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span>
  <string> <thread> <unordered_map> <variant> <vector>
  <fmt/format.h> <nlohmann/json.hpp> <spdlog/spdlog.h> <tl/expected.hpp>)
