#pragma once

#include <string>
#include <string_view>

#include "symbolize/symbolizer.h"

// What passes between the agent and the worker. Both are the same program, so nothing here is a promise.
namespace leakwatch {

// Arrives on the worker's standard input. Descriptors are inherited under their own numbers.
struct WorkerJob {
  std::vector<Identity> live;
  Viewer viewer;  // for whom they are read
  double observation_seconds = 0;
  std::vector<SampledProcess> sampled;
  std::optional<Mapping> python;
  int environment_calls_of = -1;
  double limit_seconds = 0;
};

// One line of its standard output, so that what it finished survives a crash or the time limit.
struct WorkerAnswer {
  std::optional<Stack> stack;
  std::optional<Activity> activity;
  std::optional<python_layout> python;
  std::string refusal;  // why there is no layout
  std::optional<EnvironmentCalls> environment_calls;
};

std::vector<int> descriptors_of(const WorkerJob& job);

std::string encode_job(const WorkerJob& job);
Result<WorkerJob> decode_job(std::string_view bytes);
std::string encode_answer(const WorkerAnswer& answer);
Result<WorkerAnswer> decode_answer(std::string_view line);

}  // namespace leakwatch
