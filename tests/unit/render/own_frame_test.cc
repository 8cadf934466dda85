#include "render/own_frame.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

std::string own_frame_among(std::vector<Frame> frames, std::string_view directory) {
  const Stack stack{.frames = std::move(frames)};
  const auto found = own_frame({&stack, 1}, directory);
  return found ? describe_frame(*found) : "";
}

}  // namespace

TEST_CASE("the user's own frame is the innermost that is neither a library's nor a runtime's") {
  CHECK(own_frame_among({{"socket.__init__", "/usr/lib/python3.11/socket.py", 232},
                         {"connect", "/ci/.venv/lib/python3.11/site-packages/db.py", 9},
                         {"<module>", "/ci/client.py", 7},
                         {"test_calls", "/ci/test_client.py", 3}},
                        "/ci") == "<module> (client.py:7)");
  CHECK(own_frame_among({{"??", "/usr/lib/libc.so.6"},
                         {"std::vector<int>::resize()", "/ci/build/suite"},
                         {"keep", "/ci/cache.cc", 20}},
                        "/ci/build") == "keep (/ci/cache.cc:20)");
  CHECK(own_frame_among({{"keep", "/usr/src/app/suite"}}, "/usr/src/app") == "keep (suite)");
  CHECK(own_frame_among({{"runtime.mallocgc", "/opt/go/src/runtime/malloc.go", 1}}, "/ci").empty());
}

TEST_CASE("a frame with a line is preferred, and its function is named briefly") {
  CHECK(own_frame_among({{"Pool<void (int)>::take(int) const", "/src/pool.h", 3}, {"main", "/ci/suite"}},
                        "/ci") == "Pool<void (int)>::take (/src/pool.h:3)");
  CHECK(own_frame_among({{"example.org/shop/db.(*Pool).Take", "/ci/db/pool.go", 8}}, "/ci") ==
        "db.(*Pool).Take (db/pool.go:8)");
}

}  // namespace leakwatch
