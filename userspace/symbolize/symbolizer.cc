#include "symbolize/symbolizer.h"

#include <fmt/core.h>

#include "symbolize/worker/launch.h"
#include "symbolize/worker/messages.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxProcessesDumped = 64;

}  // namespace

Dump dump_stacks(const DumpRequest& request, Nanos limit) {
  const std::vector<Identity>& processes = request.processes;
  WorkerJob job{.viewer = request.viewer, .observation_seconds = to_seconds(request.observation)};
  job.live.assign(processes.begin(), processes.begin() + std::min(processes.size(), kMaxProcessesDumped));
  WorkerOutcome outcome = run_worker(job, limit);

  Dump dump;
  for (WorkerAnswer& answer : outcome.answers) {
    if (answer.stack) dump.stacks.push_back(std::move(*answer.stack));
    if (answer.activity) dump.activities.push_back(std::move(*answer.activity));
  }
  if (outcome.failure)
    dump.stacks.push_back({.language = "native", .note = "stacks are missing: " + *outcome.failure});
  if (const std::size_t left_out = processes.size() - job.live.size()) {
    dump.stacks.push_back(
        {.language = "native", .note = "stacks are missing for another " + count_of(left_out, "process")});
  }
  return dump;
}

std::vector<std::vector<Frame>> name_samples(const std::vector<SampledProcess>& processes, Nanos limit) {
  std::size_t count = 0;
  for (const auto& process : processes) count += process.samples.size();
  std::vector<std::vector<Frame>> frames;
  if (count == 0) return frames;
  for (WorkerAnswer& answer : run_worker({.sampled = processes}, limit).answers) {
    if (answer.stack) frames.push_back(std::move(answer.stack->frames));
  }
  frames.resize(count);
  return frames;
}

Result<PythonInspection> inspect_python(const Mapping& mapping, Nanos limit) {
  const WorkerOutcome outcome = run_worker({.python = mapping}, limit);
  if (outcome.failure) return fail(*outcome.failure);
  if (outcome.answers.empty()) return PythonInspection{};
  return PythonInspection{outcome.answers.front().python, outcome.answers.front().refusal};
}

Result<std::optional<EnvironmentCalls>> inspect_environment_calls(const PythonFile& python, Nanos limit) {
  const WorkerOutcome outcome = run_worker({.environment_calls_of = python.file.get()}, limit);
  if (outcome.failure) return fail(*outcome.failure);
  return outcome.answers.empty() ? std::nullopt : outcome.answers.front().environment_calls;
}

}  // namespace leakwatch
