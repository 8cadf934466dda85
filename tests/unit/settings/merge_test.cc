#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "settings/settings.h"

namespace leakwatch {
namespace {

std::optional<std::int64_t> any_limit() {
  if (*rc::gen::arbitrary<bool>()) return std::nullopt;
  return *rc::gen::inRange(1, 100);
}

Guards any_guards() { return {any_limit(), any_limit(), any_limit(), *rc::gen::arbitrary<bool>()}; }

}  // namespace

TEST_CASE("a project's thresholds win where it gives them") {
  const RunSettings host{.thresholds = {.memory_bytes = 500 * kMiB, .tests = 9}};
  const RunSettings project = parse_project_settings({"p", "thresholds: {memory: 96M}"}, kGiB).value();
  const Thresholds merged = under_host(host, project).thresholds;
  CHECK(merged.memory_bytes == 96 * kMiB);
  CHECK(merged.tests == 9);
  CHECK(merged.count == Thresholds{}.count);
}

TEST_CASE("flags win over the project, either way") {
  const RunSettings project{.guards = {.max_memory_bytes = kGiB, .max_handles = 100, .stall_seconds = 5}};
  const Guards merged = with_flags(project, {.max_memory_bytes = 2 * kGiB, .max_handles = 50}).guards;
  CHECK(merged.max_memory_bytes == 2 * kGiB);
  CHECK(merged.max_handles == 50);
  CHECK(merged.stall_seconds == 5);
}

TEST_CASE("nothing loosens or disarms a ceiling of the host") {
  CHECK(rc::check([] {
    const Guards host{*rc::gen::inRange(1, 100), any_limit(), any_limit(), false};
    const Guards merged =
        under_host({.guards = host}, with_flags({.guards = any_guards()}, any_guards())).guards;
    RC_ASSERT(!merged.dry_run);
    RC_ASSERT(merged.max_memory_bytes.value() <= *host.max_memory_bytes);
    if (host.max_handles) RC_ASSERT(merged.max_handles.value() <= *host.max_handles);
    if (host.stall_seconds) RC_ASSERT(merged.stall_seconds.value() <= *host.stall_seconds);
  }));
}

TEST_CASE("a ceiling that is being tried out stops nothing") {
  const RunSettings trial{.guards = {.max_memory_bytes = kMiB, .dry_run = true}};
  const RunSettings meant{.guards = {.max_memory_bytes = kGiB}};
  CHECK(under_host(trial, meant).guards.max_memory_bytes == kGiB);
  CHECK(under_host(meant, trial).guards.max_memory_bytes == kGiB);
  CHECK(under_host(trial, {}).guards.dry_run);
  CHECK(under_host({}, trial).guards.dry_run);
}

}  // namespace leakwatch
