#pragma once

#include <algorithm>
#include <csignal>

#include "engine/engine.h"

namespace leakwatch {

// The engine's ports, all in one: it writes down what it is asked to do, and answers at the next step.
struct FakeHost : Clock,
                  Machine,
                  ProcessTracker,
                  ProcessControl,
                  HostReader,
                  Surveyor,
                  JobOutput,
                  AlertOutput,
                  HistoryStore,
                  ContainerHost {
  // What the host is like.
  Nanos time = 1000s;
  std::vector<CensusRow> processes;
  std::map<int, unsigned> became;  // the processes that have changed user
  std::deque<Event> ring;
  Losses lost;
  ByPid<SharingMeasured> sharing;
  WaitsByPid waits;
  std::optional<Limit> pids_max;
  std::vector<CgroupAtKill> cgroups_at_kill;
  Result<RunSettings> project = RunSettings{};
  Ruling ruling = Ruling::none;
  Result<> disk;
  bool answers_dumps = true;
  std::map<std::string, ContainerProfile> profiles;  // these two are by a container's id
  std::map<std::string, Bytes> container_bytes;
  bool engine_hangs = false;
  Job job;  // of every command outside the runs

  // What the engine did.
  std::vector<std::pair<int, int>> signals;  // pid and signal
  std::optional<KernelCeilings> ceilings;
  Viewer ceilings_authority;
  std::vector<DumpRequest> dumps;
  std::vector<std::string> told;
  std::vector<Notice> posted;
  std::map<std::string, Incident> incidents;
  std::size_t points_saved = 0;
  Bytes largest_share_saved = 0;
  bool hears_outside_runs = false;

  std::multimap<Nanos, std::function<void()>> timers;
  int ids = 0;

  bool has_sent(int pid, int signal) const { return std::ranges::count(signals, std::pair(pid, signal)) > 0; }
  CensusRow* find(int pid) {
    const auto row = std::ranges::find(processes, pid, &CensusRow::pid);
    return row == processes.end() ? nullptr : &*row;
  }
  template <typename Answer>
  void answer(Then<Answer> then, Answer value) {
    after(0s, [then = std::move(then), value = std::move(value)] { then(value); });
  }
  template <typename Value>
  void answer_each(Then<ByPid<Value>> then, const std::vector<int>& pids, const std::optional<Value>& value) {
    ByPid<Value> values;
    for (const int pid : pids) {
      if (value) values[pid] = *value;
    }
    answer(std::move(then), values);
  }

  Nanos now() const override { return time; }
  double unix_now() const override { return 1.7e9 + to_seconds(time); }
  void after(Nanos delay, std::function<void()> task) override {
    timers.emplace(time + delay, std::move(task));
  }
  void tick_soon() override {}

  std::string host_name() const override { return "ci-7"; }
  std::string boot_id() const override { return "boot"; }
  int agent_pid() const override { return 7; }
  unsigned agent_uid() const override { return 0; }
  std::string new_id() override { return "id" + std::to_string(++ids); }

  void drain(const Sink& sink) override {
    for (const Event& event : std::exchange(ring, {})) sink(event);
  }
  Result<> open_run(RunKey) override { return {}; }
  void close_run(RunKey) override {}
  Result<> adopt(RunKey run, const Adoption& adoption) override {
    if (CensusRow* row = find(adoption.pid)) {
      row->run = run;
      ring.push_back({time, run, row->pid, row->pid, Adopted{{.program = {.path = row->program}}}});
    }
    return {};
  }
  void set_discovering(bool) override {}
  Losses losses(RunKey) const override { return lost; }
  Result<std::vector<CensusRow>> census() override { return processes; }
  bool has_ended(int pid) const override { return std::ranges::count(processes, pid, &CensusRow::pid) == 0; }

  void set_ceilings(RunKey, const KernelCeilings& wanted, const Viewer& authority) override {
    ceilings = wanted;
    ceilings_authority = authority;
  }
  void pause_growth(RunKey, const Viewer&) override {}
  void kill_on_activity(RunKey, const Viewer&) override {}
  void capture_output(RunKey, int) override {}
  SignalOutcome send(Identity process, int signal, const Viewer& authority) override {
    const CensusRow* row = find(process.pid);
    if (!row) return SignalOutcome::gone;
    const unsigned uid = became.contains(row->pid) ? became[row->pid] : row->uid;
    if (!may_signal(authority, {{uid, uid, uid}})) return SignalOutcome::denied;
    signals.emplace_back(process.pid, signal);
    return SignalOutcome::sent;
  }

  void dump_stacks(DumpRequest request, Then<Dump> then) override {
    const int pid = request.processes.empty() ? 0 : request.processes.front().pid;
    dumps.push_back(std::move(request));
    if (answers_dumps)
      answer(then, {{{"native", {{"spin"}}, pid, pid}}, {{pid, pid, "suite", std::string(kSpinning)}}});
  }
  void name_origins(std::vector<OriginRef> origins, Then<OriginNames> then) override {
    OriginNames names;
    for (const OriginRef& origin : origins) names[origin->id] = {"native", {{"grow"}}};
    answer(then, names);
  }
  void measure_sharing(std::vector<int>, Then<ByPid<SharingMeasured>> then) override {
    answer(then, sharing);
  }
  void read_handles(std::vector<int> pids, Then<ByPid<std::vector<HandleGroup>>> then) override {
    answer_each(then, pids, std::optional(std::vector<HandleGroup>{{"pipe", 3}}));
  }
  void read_waits(std::vector<int> pids, Then<WaitsByPid> then) override {
    WaitsByPid found;
    for (const int pid : pids) found[pid] = waits[pid];
    answer(std::move(then), found);
  }
  void read_profiles(std::vector<int> pids, Then<ByPid<ProcessProfile>> then) override {
    answer_each(then, pids,
                std::optional(ProcessProfile{"/bin/server", "server --port 1", {{.path = "/service"}}}));
  }
  void read_pids_max(std::vector<int> pids, Then<ByPid<Limit>> then) override {
    answer_each(then, pids, pids_max);
  }
  void read_limit(LimitedResource, std::vector<int>, Then<std::optional<Limit>> then) override {
    answer(then, pids_max);
  }
  void read_cgroups_of_kill(const MemoryKill&, std::vector<Cgroup>, const MemorySample&,
                            Then<std::vector<CgroupAtKill>> then) override {
    answer(then, cgroups_at_kill);
  }

  void apply_rules(std::vector<CensusRow> rows, Rules, Then<std::vector<RuledProcess>> then) override {
    std::vector<RuledProcess> ruled;
    ruled.reserve(rows.size());
    for (const CensusRow& row : rows) ruled.push_back({row, ruling, {row.program}});
    answer(then, ruled);
  }
  void survey(int, unsigned, Rules, Then<std::optional<ProcessSurvey>> then) override {
    answer(then, std::optional(ProcessSurvey{ruling, "surveyed", "/work", {}, project}));
  }
  void identify_job(int, unsigned uid, Then<JobOwner> then) override { answer(then, {uid, job}); }
  std::uint64_t boot_clock_ns() const override { return time.count(); }

  void describe_container(const ContainerEngine&, const std::string& id, const std::string&,
                          Then<ContainerProfile> then) override {
    if (!engine_hangs) answer(then, profiles[id]);
  }
  void measure_containers(std::map<std::string, std::string>,
                          Then<std::map<std::string, Bytes>> then) override {
    answer(then, container_bytes);
  }
  void hear_requests_outside_runs(bool hears) override { hears_outside_runs = hears; }

  void tell(RunKey, std::string_view line) override { told.emplace_back(line); }
  void post(const Notice& notice) override { posted.push_back(notice); }
  void refresh(const Notice&) override {}
  void save(HostHistory history, std::vector<StoredIncident> stored, const HostMemory&,
            Then<Result<>> then) override {
    if (disk) {
      points_saved += history.timeline.size();
      for (const HostPoint& point : history.timeline) {
        for (const Share& share : point.shares)
          largest_share_saved = std::max(largest_share_saved, share.bytes);
      }
      for (const StoredIncident& one : stored) incidents[one.incident.id] = one.incident;
    }
    answer(then, disk);
  }
};

}  // namespace leakwatch
