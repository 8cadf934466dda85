#include "symbolize/native/go_table.h"

namespace leakwatch {
namespace {

constexpr std::uint32_t kGo118Magic = 0xfffffff0;
constexpr std::uint32_t kGo120Magic = 0xfffffff1;

// The runtime's pcHeader. Its last five fields are offsets into the table.
struct GoHeader {
  std::uint32_t magic;
  std::uint8_t padding[2], instruction_size, pointer_size;
  std::uint64_t function_count, file_count, text_start;
  std::uint64_t names, units, files, values, functions;
};

struct GoIndexEntry {
  std::uint32_t entry, function;
};

// The start of the runtime's _func.
struct GoFunction {
  std::uint32_t entry, name, arguments, defer_return, stack_sizes, files, lines, value_count, unit;
};

std::string go_string(std::string_view table, std::uint64_t offset) {
  if (offset >= table.size()) return {};
  table.remove_prefix(offset);
  return std::string(table.substr(0, table.find('\0')));
}

std::uint32_t take_go_varint(std::string_view& bytes) {
  std::uint32_t value = 0;
  for (int shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// A value that varies over a function is a list of (zigzag change, length in instructions).
std::optional<std::uint32_t> go_value(std::string_view table, const GoHeader& header, std::uint32_t list,
                                      Address within_function) {
  if (list == 0 || header.values + list >= table.size()) return std::nullopt;
  table.remove_prefix(header.values + list);
  std::uint32_t value = -1;
  for (Address end = 0; !table.empty();) {
    const std::uint32_t change = take_go_varint(table);
    if (change == 0 && end != 0) break;
    value += (change & 1) ? ~(change >> 1) : change >> 1;
    end += Address{take_go_varint(table)} * header.instruction_size;
    if (within_function < end) return value;
  }
  return std::nullopt;
}

// The index is sorted, and has one more entry that marks the end of the last function.
std::optional<GoFunction> find_go_function(const Memory& table, const GoHeader& header, Address offset) {
  const auto entry = [&](std::uint64_t i) {
    return read_value<GoIndexEntry>(table, header.functions + i * sizeof(GoIndexEntry))
        .value_or(GoIndexEntry{});
  };
  std::uint64_t low = 0;
  std::uint64_t high = header.function_count;
  if (offset < entry(low).entry || offset >= entry(high).entry) return std::nullopt;
  while (high - low > 1) {
    const std::uint64_t middle = low + (high - low) / 2;
    (entry(middle).entry <= offset ? low : high) = middle;
  }
  return read_value<GoFunction>(table, header.functions + entry(low).function);
}

}  // namespace

std::optional<Frame> go_frame(std::string_view table, Address text_start, Address address) {
  const Memory memory = memory_of_copy(0, table);
  const auto header = read_value<GoHeader>(memory, 0);
  if (!header || (header->magic != kGo118Magic && header->magic != kGo120Magic)) return std::nullopt;
  const Address offset = address - (header->text_start ? header->text_start : text_start);
  const auto function = find_go_function(memory, *header, offset);
  if (!function) return std::nullopt;

  Frame frame{.function = go_string(table, header->names + function->name)};
  const auto file = go_value(table, *header, function->files, offset - function->entry);
  const auto line = go_value(table, *header, function->lines, offset - function->entry);
  if (!file || !line) return frame;
  if (const auto name =
          read_value<std::uint32_t>(memory, header->units + Address{function->unit + *file} * 4)) {
    frame.file = go_string(table, header->files + *name);
    frame.line = static_cast<int>(*line);
  }
  return frame;
}

}  // namespace leakwatch
