#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/run_settings.h"

// The rules that turn facts into findings, one to a file.
namespace leakwatch {

// A file or a package is no test once the tests inside it have been seen.
void drop_superseded(Facts& facts);

// Handles, threads, processes and shared objects that outlived their tests: a finding for each pattern.
std::vector<Finding> judge_leftovers(const Facts& facts, const Thresholds& thresholds);

// Its evidence for threads that are no leak, however many tests left one.
inline constexpr std::string_view kIdlePool =
    "They are the idle workers of a pool that later tests used too.";

// How such a thing is released in its test's runtime. Empty where there is nothing particular to say.
std::string advice_for(const Finding& finding, const Report& report);

// Adds those that it does not have, up to a limit.
void add_holders(Finding& finding, const std::vector<std::string>& chains);

// Memory kept by one test, by related tests, across the suite, or outside the tests.
std::vector<Finding> judge_memory(const Facts& facts, const Thresholds& thresholds);

std::vector<Finding> judge_deaths(const Facts& facts);

// "exited with status 3", "was killed by SIGKILL from perl (pid 81)".
std::string describe_ending(const Ending& ending);

// The names of the tests in `weights`, heaviest first, each once.
std::vector<std::string> names_by_weight(const std::map<int, std::int64_t>& weights,
                                         const std::vector<Test>& tests);

}  // namespace leakwatch
