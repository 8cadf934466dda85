#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "judge/pressure/series.h"
#include "model/pressure.h"

namespace leakwatch {

// The memory of a test, of a run outside its tests, or of a process of no run. No byte is in two holdings.
struct Holding {
  std::string key;  // the same for as long as it is the same holder
  Party party;
  Bytes grown_bytes = 0;         // over the window that was asked for
  Bytes lately_grown_bytes = 0;  // over the last third of it
};

// Remembers what each holder held, to tell who grew.
class GrowthLedger {
 public:
  // `holdings` is everything there is now: who is missing is forgotten, and who is new started from nothing.
  void observe(Nanos now, std::vector<Holding> holdings);

  // Every holding, with its growth over the window.
  std::vector<Holding> over(Nanos window) const;

 private:
  struct Account {
    Party party;
    AgingSeries bytes;
    Nanos opened_at{};
  };

  std::map<std::string, Account> accounts_;
  std::optional<Nanos> observed_at_;
};

// Who is behind a scope's trouble.
struct Blame {
  std::vector<Party> suspects;  // the fewest that explain most of it; none if nobody does
  bool growing = true;          // else nothing grows, and the suspects are the largest holders

  // The run that is behind most of it, if one is.
  std::optional<std::string> run;
};

Blame assign_blame(std::vector<Holding> holdings, const Forecast& forecast);

}  // namespace leakwatch
