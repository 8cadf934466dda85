#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernel/elastic_ring.h"
#include "kernel/python_file.h"
#include "model/process_control.h"
#include "model/runner_signals.h"
#include "model/source.h"

struct bpf_link;
struct bpf_program;
struct probes_bpf;
struct python_layout;

namespace leakwatch {

struct LinkCloser {
  void operator()(bpf_link* link) const;
};

// Programs stay attached for as long as their links live.
using Links = std::vector<std::unique_ptr<bpf_link, LinkCloser>>;

// Takes the records that are no events but explain the ones after them, and completes those.
class Annotator {
 public:
  virtual ~Annotator() = default;
  virtual void take_record(std::string_view record) = 0;
  virtual void annotate(Event& event) = 0;
};

// The kernel side, loaded and attached. Use it from one thread.
class Probes : public ProcessTracker {
 public:
  enum class Lifetime { one_job, service };  // a service has a small ring between runs

  static Result<std::unique_ptr<Probes>> load(Lifetime lifetime = Lifetime::one_job);
  ~Probes() override;

  // Readable when something urgent has happened, or the ring is filling. Routine events wake
  // nobody, so drain() must also be called at intervals while a run is open. Poll it edge-triggered.
  int urgent_fd() const { return ring_.fd(); }
  // In a storm of execs outside runs, they stop waking the agent for this long. Ask first, and then drain.
  Nanos wakeups_paused_for() const;

  void drain(const Sink& sink) override;

  // Lets the next drain give back the memory that the ring took for runs, if none has been open of late.
  void rest_if_idle();

  // The hooks that every process on the host pays for are attached only while some run is open.
  Result<> open_run(RunKey run) override;
  void close_run(RunKey run) override;
  Result<> adopt(RunKey run, const Adoption& adoption) override;
  void set_discovering(bool discovering) override;
  Losses losses(RunKey run) const override;
  std::int64_t losses_outside_runs() const override;
  Result<std::vector<CensusRow>> census() override;
  bool has_ended(int pid) const override;

  // Whether to report what processes of no run ask of container engines.
  Result<> hear_requests_outside_runs(bool hears);

  // As ProcessControl has them.
  void set_ceilings(RunKey run, const KernelCeilings& wanted, const Viewer& authority);
  void pause_growth(RunKey run, const Viewer& authority);
  void kill_on_activity(RunKey run, const Viewer& authority);
  void capture_output(RunKey run, int pid);

  void set_annotator(Annotator* annotator) { annotator_ = annotator; }

  // From now on, the stacks of this process and of its forks have Python's frames.
  void set_python(int pid, const python_layout& layout);

  Result<> listen_for(const RunnerSignals& signals);
  // Sees pytest announce its tests in every process that runs this Python. Any thread may call it.
  Result<Links> watch_python(const PythonFile& python, const EnvironmentCalls& calls) const;

 private:
  Probes() = default;
  Result<> start(std::uint32_t ring_bytes);
  std::int64_t skipped_hooks() const;
  void clear_ceilings(RunKey run);
  Result<Links> attach_all(std::string_view prefix) const;
  Result<std::string> walk(const bpf_program* iterator);

  probes_bpf* skeleton_ = nullptr;
  ElasticRing ring_;
  Links cold_links_;
  Links hot_links_;
  Links client_links_;
  std::map<const bpf_program*, Links::value_type> iterators_;
  std::map<RunKey, std::int64_t> open_runs_;  // each with skipped_hooks() as it opened
  Annotator* annotator_ = nullptr;
  Nanos last_run_closed_at_{};
  bool draining_ = false;
};

}  // namespace leakwatch
