#pragma once

#include "agent/executor.h"
#include "engine/discovery/surveyor.h"

namespace leakwatch {

// Reads what discovery wants to know from /proc, on the executor.
class ProcSurveyor : public Surveyor {
 public:
  explicit ProcSurveyor(Executor& executor) : executor_(executor) {}

  void apply_rules(std::vector<CensusRow> processes, Rules rules,
                   Then<std::vector<RuledProcess>> then) override;
  void survey(int pid, unsigned uid, Rules rules, Then<std::optional<ProcessSurvey>> then) override;
  void identify_job(int pid, unsigned uid, Then<JobOwner> then) override;
  std::uint64_t boot_clock_ns() const override;

 private:
  Executor& executor_;
};

}  // namespace leakwatch
