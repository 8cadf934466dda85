#include "symbolize/sampled/sampled_stack.h"

#include <algorithm>
#include <cstring>

#include "kernel/python_file.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Address kStackReach = 8 * kMiB;

void mix_into(std::uint64_t& hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  hash ^= hash >> 32;
}

// Returns whether the address is code.
bool note_code(SampledStack& sampled, const CodeMap& map, std::size_t place, Address address) {
  const MappedCode* code = map.find(address);
  if (!code) return false;
  if (std::ranges::find(sampled.code, code->start, &MappedCode::start) == sampled.code.end()) {
    sampled.code.push_back(*code);
  }
  mix_into(sampled.fingerprint, place);
  mix_into(sampled.fingerprint, address);
  return true;
}

}  // namespace

bool is_beneath_python(std::string_view path) {
  const auto name = base_name(path);
  return name.starts_with("libc.so") || name.starts_with("ld-") || is_named_like_python(name);
}

SampledStack sample_stack(const CodeMap& map, const Registers& registers, std::string_view stack,
                          std::vector<PythonCall> python) {
  SampledStack sampled{.registers = registers};
  note_code(sampled, map, stack.size(), registers[kInstructionPointer]);
  if (kHasLinkRegister) note_code(sampled, map, stack.size() + 1, registers[kExtraRegister]);
  for (std::size_t i = 0; i < stack.size() / sizeof(Address); ++i) {
    Address word = 0;
    std::memcpy(&word, stack.data() + i * sizeof word, sizeof word);
    word &= kAddressMask;
    if (word - registers[kStackPointer] < kStackReach || (word && note_code(sampled, map, i, word))) {
      sampled.words.emplace_back(i, word);
    }
  }
  const auto is_extension = [](const MappedCode& code) { return !is_beneath_python(code.file->path()); };
  if (!python.empty() && std::ranges::none_of(sampled.code, is_extension)) sampled = {};

  sampled.words.shrink_to_fit();
  sampled.python = std::move(python);
  for (const auto& [code, offset] : sampled.python) {
    mix_into(sampled.fingerprint, reinterpret_cast<std::uintptr_t>(code.get()));
    mix_into(sampled.fingerprint, offset);
  }
  return sampled;
}

NativeSample SampledStack::native_sample() const {
  NativeSample sample{registers,
                      std::string(words.empty() ? 0 : (words.back().first + 1) * sizeof(Address), '\0')};
  for (const auto& [index, word] : words)
    std::memcpy(sample.stack.data() + index * sizeof word, &word, sizeof word);
  return sample;
}

}  // namespace leakwatch
