#pragma once

#include <map>
#include <string>
#include <vector>

#include "correlate/owner.h"
#include "model/facts.h"
#include "runners/adapter_message.h"

namespace leakwatch {

// What one process's adapter has reported that the kernel cannot see.
class Reported {
 public:
  // A task that was left, or a handle that was dropped. The leftover's blame is not filled in.
  struct Thing {
    Owner owner;
    Leftover leftover;
    int count = 1;
  };

  struct Memory {
    std::vector<OriginShare> origins;
    std::vector<MemoryHolder> holders;
  };

  // These return false where a limit made them drop the report. A thing replaces one with the same `id`.
  bool add(Thing thing, const std::string& id = {});
  bool add(Owner owner, OriginShare origin);
  bool add(Owner owner, MemoryHolder holder);

  void take_back(const std::string& id, bool ended_late);

  // The message's frames, shared with every earlier message that had the same. Null for none.
  OriginRef origin_of(const AdapterMessage& message);

  // In the order in which they were reported.
  const std::map<std::int64_t, Thing>& things() const { return things_; }
  Memory memory_of(Owner owner) const;

 private:
  bool spend(std::size_t bytes);
  void erase(std::int64_t place);

  std::map<std::int64_t, Thing> things_;
  std::map<std::string, std::int64_t> places_;  // in things_, by id
  std::int64_t next_place_ = 0;
  std::map<Owner, Memory> memory_;
  std::map<std::vector<Frame>, OriginRef> origins_;
  std::size_t stack_bytes_ = 0;
  std::size_t spent_bytes_ = 0;
};

}  // namespace leakwatch
