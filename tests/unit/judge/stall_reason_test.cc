#include "judge/guards/stall_reason.h"

#include <doctest/doctest.h>

#include <vector>

namespace leakwatch {

TEST_CASE("a stall is explained by the test's own thread, and by whatever spins meanwhile") {
  std::vector<Activity> activities = {{10, 10, "pytest", "sleeping"},
                                      {10, 11, "pytest", "waiting for a signal"}};
  CHECK(explain_stall(activities, 10, 11) == "waiting for a signal");
  CHECK(explain_stall(activities, 10, 99) == "sleeping");
  CHECK(explain_stall(activities, 98, 99).empty());

  activities.push_back({20, 21, "node", "spinning"});
  CHECK(explain_stall(activities, 10, 10) == "sleeping, while node (pid 20) is spinning");
  CHECK(explain_stall(activities, 20, 21) == "spinning");
  activities[1].doing = "spinning";
  CHECK(explain_stall(activities, 10, 10) == "sleeping, while its thread 11 is spinning");
}

}  // namespace leakwatch
