#include "basic/orphans.h"

#include <algorithm>

namespace leakwatch {
namespace {

template <typename Fits>
int only_one_that(std::span<const Kinship> known, Fits fits) {
  return std::ranges::count_if(known, fits) == 1 ? std::ranges::find_if(known, fits)->pid : 0;
}

bool share_an_output(const Kinship& a, const Kinship& b) {
  return std::ranges::any_of(
      a.outputs, [&](std::uint64_t inode) { return inode != 0 && std::ranges::count(b.outputs, inode) > 0; });
}

}  // namespace

int likely_ancestor(const Kinship& orphan, std::span<const Kinship> known, int session_of_run) {
  // A session is entered only by descent from the process that began it.
  const auto in_its_session = [&](const Kinship& each) {
    return each.session == orphan.session && each.session != session_of_run;
  };
  const bool session_has_tests = std::ranges::any_of(
      known, [&](const Kinship& each) { return in_its_session(each) && each.is_in_a_test; });
  const auto of_session = std::ranges::find_if(known, in_its_session);
  if (of_session != known.end() && !session_has_tests) return of_session->pid;

  // A daemon forks, and its first process leaves.
  const auto is_its_first = [&](const Kinship& each) {
    return each.has_just_ended && each.program == orphan.program;
  };
  if (const int pid = only_one_that(known, is_its_first)) return pid;

  // It was not there at the last boundary of any test, so one of those that are running has started it.
  if (const int pid = only_one_that(known, [](const Kinship& each) { return each.is_in_a_test; })) return pid;
  return only_one_that(
      known, [&](const Kinship& each) { return each.is_in_a_test && share_an_output(each, orphan); });
}

}  // namespace leakwatch
