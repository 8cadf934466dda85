#pragma once

#include "correlate/container_ledger.h"
#include "correlate/run_state.h"
#include "engine/run/evidence.h"
#include "engine/run/exhaustion.h"
#include "engine/run/refused_calls.h"
#include "model/identity.h"

namespace leakwatch {

// One run, built from its events and nothing else. So the agent and a replay come to the same report.
class WatchedRun {
 public:
  WatchedRun(const Event& event, const RunBegan& began);

  void apply(const Event& event);

  // As of the run's end, or of `now` if it has not ended.
  RunEvidence evidence(Nanos now) const;
  const OriginNames& origin_names() const { return origin_names_; }

  RunKey key() const { return key_; }
  const RunState& state() const { return state_; }
  const Run& description() const { return state_.description(); }
  const RunSettings& settings() const { return settings_; }
  bool is_recorded() const { return is_recorded_; }
  int root_pid() const { return root_pid_; }
  // Absent once the first process has ended.
  std::optional<Identity> root() const;
  std::optional<Nanos> root_ended_at() const { return root_ended_at_; }
  bool has_root_ended() const { return root_ended_at_.has_value(); }
  bool has_ended() const { return ended_at_.has_value(); }

  const std::vector<Finding>& guard_findings() const { return guard_findings_; }
  const std::optional<MemoryRoomRead>& memory_room() const { return memory_room_; }
  const RefusedCalls& refused_calls() const { return refused_calls_; }
  const PortLedger& ports() const { return ports_; }
  const ContainerLedger& containers() const { return containers_; }
  // What is held against a ceiling.
  Bytes bytes_under(const Guards& guards) const {
    return state_.memory_bytes() + (guards.count_containers ? containers_.bytes() : 0);
  }

 private:
  void on(const Event& event, const Exited& exited);
  void on(const Event& event, const LeftRun& left);
  void on(const Event& event, const LimitHit& hit);
  void on(const Event& event, const RunDescribed& described);
  void on(const Event& event, const EarlierTests& batch);
  void on(const Event& event, const GuardReported& reported);
  void on(const Event& event, const RunEnded& ended);
  void on(const Event& event, const SharedMemoryLeft& batch);
  void on(const Event&, const RunResumed& resumed) { earlier_ = resumed.earlier; }
  void on(const Event&, const EventsLost& lost) { losses_ = lost.losses; }
  void on(const Event&, const MemoryRoomRead& room) { memory_room_ = room; }
  void on(const Event&, const LimitRead& read) { refused_calls_.set_limit(read.resource, read.limit); }
  void on(const Event&, const DiskFilled& reading) { disks_.add(reading); }
  void on(const Event&, const FilesLeft& batch) { disks_.add(batch); }
  void on(const Event&, const ProcessesKilled& killed) { kills_.push_back(killed); }
  void on(const Event&, const CommandEnded& ended) { state_.description().exit_status = ended.exit_status; }
  void on(const Event&, const OwnerNamed& named) { state_.description().user = named.user; }
  void on(const Event&, const OriginNamed& named) { origin_names_[named.id] = named.stack; }

  void mark_killed(std::vector<Process>& processes) const;

  RunKey key_;
  RunState state_;
  RunSettings settings_;
  bool is_recorded_;
  int root_pid_;
  std::optional<Nanos> root_ended_at_;
  std::optional<Nanos> ended_at_;

  std::optional<Report> earlier_;
  Losses losses_;
  std::optional<MemoryRoomRead> memory_room_;
  std::vector<Finding> guard_findings_;
  RefusedCalls refused_calls_;
  PortLedger ports_;
  ContainerLedger containers_;
  DiskRecord disks_;
  std::vector<ProcessesKilled> kills_;
  std::vector<SharedMemory> shared_memory_left_;
  OriginNames origin_names_;
};

inline Identity identity_of(const LiveProcess& process) {
  return {process.record.pid, process.record.born_ns};
}

}  // namespace leakwatch
