#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "symbolize/image.h"

struct Elf;

namespace leakwatch {

// An ELF file. It is untrusted, so only the confined worker may open one.
class Binary {
 public:
  struct Section {
    Address address;
    std::string_view bytes;
  };

  static std::optional<Binary> open(int fd);

  // The address that the linker gave to the start of the code that is mapped from this offset.
  std::optional<Address> linked_address(std::uint64_t mapping_offset) const;

  // What to add to a linked address to find it in the process.
  std::optional<Address> load_bias(const Mapping& mapping) const;

  // Where in the file the code at this linked address is.
  std::optional<std::uint64_t> offset_of_code(Address address) const;

  std::optional<Address> symbol(std::string_view name) const;
  std::optional<Section> section(std::string_view name) const;

  // Its contents before it has run, by linked address. Borrows this object.
  Memory initial_memory() const;

 private:
  explicit Binary(Elf* elf);
  std::shared_ptr<Elf> elf_;
};

}  // namespace leakwatch
