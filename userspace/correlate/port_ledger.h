#pragma once

#include <deque>

#include "correlate/run_state.h"
#include "model/port_facts.h"

namespace leakwatch {

// Who in one run has bound each port and taken the ephemeral ones, and so who was in the way of each refusal.
class PortLedger {
 public:
  void on(const RunState& run, const Event& event, const PortBound& bound);
  void on(const RunState& run, const Event& event, const PortsTaken& taken);
  void on(const RunState& run, const Event& event, const PortRefused& refusal);
  void on(const RunState& run, const Event& event, const PortHolderRead& read);

  // The latest refused ports whose holders only /proc can tell.
  std::vector<PortAddress> wanting_a_reading() const;

  std::vector<PortConflict> conflicts() const;
  const std::vector<PortShortage>& shortages() const { return shortages_; }
  // The binds and refusals that found no room.
  std::int64_t unfollowed() const { return unfollowed_; }

 private:
  using PortKey = std::tuple<std::uint32_t, std::string, int>;

  struct Binder {
    std::string host;
    std::uint64_t inode = 0;
    int pid = 0;
    ProcessId process = 0;
    std::vector<TestId> tests;
    Nanos time{};
  };

  struct OpenConflict {
    PortConflict facts;
    int pid = 0;
    Nanos time{};
    bool wants_reading = true;
  };

  struct Taking {
    Nanos time{};
    std::uint32_t network = 0;
    std::vector<TestId> tests;
    std::int64_t count = 0;
  };

  static PortKey key_of(const PortAddress& address) {
    return {address.network, address.protocol, address.port};
  }
  const Binder* last_binder(const PortAddress& address) const;
  PortHolder holder_by_events(const RunState& run, const PortAddress& address) const;
  std::optional<PortHolder> holder_by_reading(const RunState& run, const OpenConflict& conflict,
                                              const PortHolderRead& read) const;
  void note_shortage(const Event& event, const PortRefused& refusal, std::vector<TestId> refused);

  std::map<PortKey, Binder> binders_;
  std::deque<Taking> takings_;
  std::vector<OpenConflict> conflicts_;
  std::vector<PortShortage> shortages_;
  std::int64_t unfollowed_ = 0;
};

}  // namespace leakwatch
