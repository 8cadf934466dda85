#pragma once

#include <map>
#include <memory>
#include <vector>

#include "model/stack.h"
#include "symbolize/image.h"
#include "symbolize/native/binary.h"
#include "symbolize/native/go_table.h"

struct Dwfl;

namespace leakwatch {

// Turns registers and memory into named frames, for one address space. It follows call frame
// information, so it needs no frame pointers, and follows frame pointers where there is none.
class Unwinder {
 public:
  static constexpr std::size_t kMaxDepth = 128;

  // The thread that libdw's callbacks are reading.
  struct Subject {
    const Registers* registers = nullptr;
    const Memory* memory = nullptr;
  };

  explicit Unwinder(const std::vector<Mapping>& mappings);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  std::vector<Frame> frames(const Registers& registers, const Memory& memory);

 private:
  struct Module {
    Mapping mapping;
    std::optional<Binary> binary;
    Address bias = 0;
    std::optional<GoTable> go_table;
  };

  std::vector<Address> unwind(const Registers& registers, const Memory& memory);
  std::vector<Frame> name(const Module& module, Address address) const;

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_;
  Subject subject_;
  std::map<Address, Module> modules_by_end_;
  std::map<Address, std::vector<Frame>> named_;
};

}  // namespace leakwatch
