#pragma once

#include <map>
#include <vector>

#include "model/origin.h"
#include "model/port_events.h"

// The ports that a run was refused, before anything is judged. Tests are places in the run's table.
namespace leakwatch {

// How much each test has of something. Tests that ran at once, and cannot be told apart, have it together.
using AmountByTests = std::map<std::vector<int>, std::int64_t>;

struct PortHolder {
  PortHolderRead read;
  bool is_of_run = false;
  std::vector<int> tests;
  bool tests_were_running = false;
  bool is_guess = false;  // it was the last to bind the port, and was not seen to have it still
  OriginRef origin;
};

struct PortConflict {
  PortAddress address;
  std::vector<int> refused;
  PortHolder holder;
};

// The kernel found no ephemeral port.
struct PortShortage {
  PortRefused refusal;
  std::vector<int> refused;
  AmountByTests takers;  // for as long before as TIME_WAIT lasts
};

}  // namespace leakwatch
