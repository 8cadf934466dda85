#include <doctest/doctest.h>

#include "model/access.h"

namespace leakwatch {
namespace {

TEST_CASE("what is not granted is denied") {
  const Viewer nobody;
  const Viewer user = viewer_for(1000, 0);
  const Viewer reader = viewer_for(1000, 0, true);
  for (const Action action : {Action::read, Action::control}) {
    CHECK(!is_allowed(nobody, action, nobody.uid));
    CHECK(!is_allowed(nobody, action, 0));
    CHECK(is_allowed(user, action, 1000));
    CHECK(!is_allowed(user, action, 1001));
    CHECK(!is_allowed(user, action, std::nullopt));
    CHECK(is_allowed(reader, action, 1001) == (action == Action::read));
    CHECK(is_allowed(viewer_for(0, 0), action, 1001));
    CHECK(is_allowed(viewer_for(1000, 1000), action, 0));
  }
}

TEST_CASE("a user may signal and trace what the kernel would let them") {
  const Viewer user = viewer_for(1000, 0, true);
  const auto rights = [&](const Credentials& process) {
    return std::pair(may_signal(user, process), may_trace(user, process));
  };
  CHECK(rights({{1000, 1000, 1000}, {5, 5, 5}, true}) == std::pair(true, true));
  CHECK(rights({{0, 0, 0}, {0, 0, 0}, true}) == std::pair(false, false));           // after sudo
  CHECK(rights({{1000, 0, 0}, {5, 5, 5}, false}) == std::pair(true, false));        // a setuid program
  CHECK(rights({{1000, 1000, 1000}, {5, 6, 6}, true}) == std::pair(true, false));   // a setgid one
  CHECK(rights({{1000, 1000, 1000}, {5, 5, 5}, false}) == std::pair(true, false));  // ssh-agent
  CHECK(rights({{0, 1000, 0}, {0, 0, 0}, false}) == std::pair(false, false));       // root, posing
  CHECK(rights({{9, 9, 9}, {9, 9, 9}, true, 1000}) == std::pair(true, true));       // a rootless container
  CHECK(may_trace(kAdmin, {{9, 9, 9}}));
}

}  // namespace
}  // namespace leakwatch
