#pragma once

#include <span>

#include "judge/findings/harm.h"
#include "model/container_facts.h"
#include "model/run_settings.h"

namespace leakwatch {

// The evidence of containers that are no fault, however many tests left one.
inline constexpr std::string_view kKeptForReuse = "Testcontainers was asked to keep it for the next run.";

// The containers that outlived the run's command: a finding for each image.
std::vector<Finding> judge_left_containers(std::span<const ContainerFacts> containers,
                                           const TestOutcomes& tests, const RunSettings& settings);

// A finding for each container in which the kernel killed a process for memory.
std::vector<Finding> judge_container_kills(std::span<const ContainerFacts> containers,
                                           const TestOutcomes& tests, const Run& run);

}  // namespace leakwatch
