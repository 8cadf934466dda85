#pragma once

#include <memory>

#include "engine/ports.h"
#include "model/host_settings.h"

namespace leakwatch {

enum class Ruling { none, watch, ignore };  // of the operator's rules

// Of the environment, only the job's identity is kept.
struct ProcessSurvey {
  Ruling ruling = Ruling::none;
  std::string command;  // masked
  std::string directory;
  Job job;
  Result<RunSettings> project;
};

struct RuledProcess {
  CensusRow row;
  Ruling ruling = Ruling::none;
  std::vector<std::string> arguments;  // may hold secrets
};

struct JobOwner {
  unsigned uid = 0;
  Job job;
};

// What /proc tells of processes that may be runs. Answers come later, or never if too many are waiting.
class Surveyor {
 public:
  using Rules = std::shared_ptr<const std::vector<DiscoveryRule>>;

  virtual ~Surveyor() = default;
  virtual void apply_rules(std::vector<CensusRow> processes, Rules rules,
                           Then<std::vector<RuledProcess>> then) = 0;
  // Absent if the process has ended.
  virtual void survey(int pid, unsigned uid, Rules rules, Then<std::optional<ProcessSurvey>> then) = 0;
  // On whose behalf a command runs, even under sudo.
  virtual void identify_job(int pid, unsigned uid, Then<JobOwner> then) = 0;
  // Now, on the clock of a process's born_ns.
  virtual std::uint64_t boot_clock_ns() const = 0;
};

}  // namespace leakwatch
