#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernel/libc.h"
#include "kernel/ring.h"
#include "model/event.h"
#include "model/result.h"
#include "model/runner_signals.h"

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

// Which processes to bring into a run: `pid`, and those of its descendants that have no run.
struct Adoption {
  int pid = 0;
  unsigned owner_uid = 0;       // nothing happens unless `pid` is this user's; 0 accepts anyone's
  bool from_other_run = false;  // take `pid` even if it has a run
};

// When the probes stop a process that grows. They are held against totals that count shared memory
// once for each process that maps it.
struct KernelCeilings {
  std::optional<Bytes> memory_bytes;
  std::optional<std::int64_t> handles;
  std::uint32_t round = 1;  // a process is stopped once in each
};

// Takes the records that are no events but explain the ones after them, and completes those.
class Annotator {
 public:
  virtual ~Annotator() = default;
  virtual void take_record(std::string_view record) = 0;
  virtual void annotate(Event& event) = 0;
};

// The kernel side, loaded and attached. Use it from one thread.
class Probes {
 public:
  using Sink = std::function<void(const Event&)>;

  static Result<std::unique_ptr<Probes>> load();
  ~Probes();

  // Readable when something urgent has happened, or the ring is filling. Routine events wake
  // nobody, so drain() must also be called at intervals while a run is open. Poll it edge-triggered.
  int urgent_fd() const;

  // Hands over the events that wait, in order. It returns even if more keep coming.
  void drain(const Sink& sink);

  // The hooks that every process on the host pays for are attached only while some run is open.
  Result<> open_run(RunKey run);
  void close_run(RunKey run);

  // Each process that joins is reported by an Adopted event.
  Result<> adopt(RunKey run, const Adoption& adoption);

  void set_ceilings(RunKey run, const KernelCeilings& wanted);
  void freeze(RunKey run);  // any of its processes that grows is stopped
  void doom(RunKey run);    // any that forks, or opens or maps something, is killed

  void set_annotator(Annotator* annotator) { annotator_ = annotator; }

  // From now on, the stacks of this process and of its forks have Python's frames.
  void set_python(int pid, const python_layout& layout);

  // What did not get through, by cause.
  std::map<std::string, std::int64_t> losses(RunKey run) const;
  std::int64_t losses_outside_runs() const;

  // Every process on the host. It never waits for one of them.
  Result<std::vector<CensusRow>> census();

  Result<> listen_for(const RunnerSignals& signals);

  // Makes a Boundary of all that this process of the run prints, until it is called with 0.
  void overhear(RunKey run, int pid);

  // Whether to report every exec on the host, and begin a run wherever pytest starts a test.
  void set_discovering(bool discovering);

  // Hears pytest announce its tests in every process that uses this C library. Any thread may call it.
  Result<Links> watch_libc(const Libc& libc) const;

  // load() watches the C library that this program runs with. Only pytest without an adapter needs it.
  Result<> own_libc_status() const {
    return own_libc_.map([](const Links&) {});
  }

 private:
  Probes() = default;
  Result<> start();
  void clear_ceilings(RunKey run);
  Result<Links> attach_all(std::string_view prefix) const;
  Result<std::string> walk(const bpf_program* iterator);

  probes_bpf* skeleton_ = nullptr;
  Ring ring_;
  Links cold_links_;
  Links hot_links_;
  Result<Links> own_libc_;
  std::map<const bpf_program*, Links::value_type> iterators_;
  std::vector<RunKey> open_runs_;
  Annotator* annotator_ = nullptr;
  bool draining_ = false;
};

// The C library that this program runs with.
std::string own_libc_path();

}  // namespace leakwatch
