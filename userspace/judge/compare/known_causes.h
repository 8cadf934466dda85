#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/report.h"

namespace leakwatch {

// The causes that one run's findings had, to hold another run's against. It refers to the report.
class KnownCauses {
 public:
  explicit KnownCauses(const Report& report);

  struct Entry {
    const Finding* finding = nullptr;
    Cause cause;
  };

  // Those with this kind, pattern and function of origin, on whichever line.
  std::vector<const Entry*> like(FindingKind kind, const Cause& cause) const;

  // Those that have its pattern, where one of the two has no origin to compare.
  std::vector<const Entry*> perhaps_like(FindingKind kind, const Cause& cause) const;

  // Whether this run's version would have reported such a finding.
  bool looked_for(const Finding& finding) const;

 private:
  bool is_from_first_release() const { return report_.run.checked_kinds.empty(); }

  using Key = std::tuple<FindingKind, std::string, std::string>;  // with the function, and its file's name
  static Key key_of(FindingKind kind, const Cause& cause);

  const Report& report_;
  std::map<Key, std::vector<Entry>> entries_;
};

inline bool has_origin(const Cause& cause) { return !cause.origin.file.empty(); }

}  // namespace leakwatch
