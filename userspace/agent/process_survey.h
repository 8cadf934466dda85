#pragma once

#include <optional>
#include <span>

#include "model/host_settings.h"
#include "model/report.h"
#include "model/result.h"

// What /proc tells of a process that may be a run. These reads can block: keep them off the loop.
namespace leakwatch {

enum class Ruling { none, watch, ignore };

// Of the environment, only the job's identity is kept.
struct ProcessSurvey {
  Ruling ruling = Ruling::none;  // of the operator's rules
  std::string command;           // masked
  std::string directory;
  Job job;
  Result<RunSettings> project;
};

std::vector<std::string> read_arguments(int pid);

Ruling rule_on_process(int pid, unsigned uid, std::span<const DiscoveryRule> rules);

// Absent if the process has ended.
std::optional<ProcessSurvey> survey_process(int pid, unsigned uid, std::span<const DiscoveryRule> rules);

}  // namespace leakwatch
