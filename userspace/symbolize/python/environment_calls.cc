// The functions have no symbols in a stripped Python, so they are found in the posix module's table of
// methods.
#include "symbolize/python/environment_calls.h"

#include <elf.h>

#include <vector>

namespace leakwatch {
namespace {

// A PyMethodDef is a name, a function, and then one of these: how the probe must read its arguments.
constexpr std::uint32_t kTakesOneObject = 0x8;  // METH_O
constexpr std::uint32_t kTakesAnArray = 0x80;   // METH_FASTCALL

template <typename Item>
std::vector<Item> items_of(const std::optional<Binary::Section>& section) {
  std::vector<Item> items(section ? section->bytes.size() / sizeof(Item) : 0);
  if (section) section->bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Item));
  return items;
}

// The words of .data, with the pointers that the loader would fill in.
std::vector<Address> relocated_data(const Binary& binary) {
  const auto data = binary.section(".data");
  if (!data) return {};
  auto words = items_of<Address>(data);
  for (const auto& relocation : items_of<Elf64_Rela>(binary.section(".rela.dyn"))) {
    const std::size_t index = (relocation.r_offset - data->address) / sizeof(Address);
    if (index < words.size() && ELF64_R_SYM(relocation.r_info) == STN_UNDEF)
      words[index] = relocation.r_addend;
  }
  return words;
}

}  // namespace

std::optional<EnvironmentCalls> find_environment_calls(const Binary& binary) {
  if (!binary.symbol("PyEval_EvalCode")) return std::nullopt;
  const std::vector<Address> words = relocated_data(binary);
  const Memory memory = binary.initial_memory();
  const auto find_method = [&](const std::string& name, std::uint32_t flags) -> std::optional<std::uint64_t> {
    std::string text(name.size() + 1, '\0');
    for (std::size_t i = 0; i + 2 < words.size(); ++i) {
      if (words[i + 2] == flags && memory(words[i], text) && text == name + '\0')
        return binary.offset_of_code(words[i + 1]);
    }
    return std::nullopt;
  };
  const auto putenv = find_method("putenv", kTakesAnArray);
  const auto unsetenv = find_method("unsetenv", kTakesOneObject);
  return putenv && unsetenv ? std::optional(EnvironmentCalls{*putenv, *unsetenv}) : std::nullopt;
}

}  // namespace leakwatch
