#include "symbolize/native/go_table.h"

#include <algorithm>
#include <array>

namespace leakwatch {
namespace {

constexpr std::uint32_t kGo118Magic = 0xfffffff0;
constexpr std::uint32_t kGo120Magic = 0xfffffff1;
constexpr int kMaxGoInlineDepth = 64;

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

// The start of the runtime's moduledata.
struct GoModule {
  std::uint64_t table, names, slices[17], find_table, lowest, highest, text_start;
  std::array<std::uint64_t, 28> rest;
};

// What moved in Go 1.20.
struct GoLayout {
  std::size_t function_bytes;       // of _func, whose last byte counts its data; the value lists follow
  std::size_t call_bytes;           // of inlinedCall
  std::size_t name_in_call;         // the position of its call follows its name
  std::size_t function_data_index;  // in GoModule::rest
};

constexpr GoLayout go_layout(const GoHeader& header) {
  return header.magic == kGo118Magic ? GoLayout{40, 20, 12, 15} : GoLayout{44, 16, 4, 17};
}

struct GoInlinedCall {
  std::uint32_t name, position;
};

std::optional<GoHeader> read_go_header(std::string_view table) {
  const auto header = read_value<GoHeader>(memory_of_copy(0, table), 0);
  return header && (header->magic == kGo118Magic || header->magic == kGo120Magic) ? header : std::nullopt;
}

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
std::optional<Address> find_go_function(const Memory& table, const GoHeader& header, Address offset) {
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
  return header.functions + entry(low).function;
}

// It has no symbol in a stripped binary, but begins with two addresses in the table.
std::optional<GoModule> find_go_module(const Binary& binary, Address table, const GoHeader& header) {
  const std::array<std::uint64_t, 2> opening{table, table + header.names};
  const std::string_view wanted(reinterpret_cast<const char*>(opening.data()), sizeof opening);
  for (const char* name : {".go.module", ".noptrdata"}) {
    const auto section = binary.section(name);
    const auto at = section ? section->bytes.find(wanted) : std::string_view::npos;
    if (at != std::string_view::npos) return read_value<GoModule>(memory_of_copy(0, section->bytes), at);
  }
  return std::nullopt;
}

// One function's entry in the table.
class GoFunctionReader {
 public:
  GoFunctionReader(const GoTable& table, const GoHeader& header, Address at, const GoFunction& function)
      : table_(table),
        memory_(memory_of_copy(0, table.bytes)),
        header_(header),
        at_(at),
        function_(function) {}

  Frame frame(std::uint32_t name, Address within) const {
    Frame frame{.function = go_string(table_.bytes, header_.names + name)};
    const auto file = go_value(table_.bytes, header_, function_.files, within);
    const auto line = go_value(table_.bytes, header_, function_.lines, within);
    if (!file || !line) return frame;
    if (const auto path = number_at(header_.units + Address{function_.unit + *file} * 4)) {
      frame.file = go_string(table_.bytes, header_.files + *path);
      frame.line = static_cast<int>(*line);
    }
    return frame;
  }

  std::optional<GoInlinedCall> inlined_call(Address within) const {
    constexpr std::uint32_t kIndexList = 2;  // PCDATA_InlTreeIndex
    constexpr std::uint32_t kCallsData = 3;  // FUNCDATA_InlTree
    constexpr std::uint32_t kNone = -1;
    const GoLayout layout = go_layout(header_);
    const Address lists = at_ + layout.function_bytes;
    const std::uint8_t data_count = read_value<std::uint8_t>(memory_, lists - 1).value_or(0);
    if (!table_.function_data || function_.value_count <= kIndexList || data_count <= kCallsData)
      return std::nullopt;
    const std::uint32_t list = number_at(lists + Address{kIndexList} * 4).value_or(0);
    const std::uint32_t index = go_value(table_.bytes, header_, list, within).value_or(kNone);
    const std::uint32_t calls =
        number_at(lists + (Address{function_.value_count} + kCallsData) * 4).value_or(kNone);
    if (index == kNone || calls == kNone) return std::nullopt;
    const auto call = read_value<GoInlinedCall>(
        table_.program, table_.function_data + calls + index * layout.call_bytes + layout.name_in_call);
    const bool is_sound = call && call->name < header_.units - header_.names &&
                          go_value(table_.bytes, header_, function_.lines, call->position);
    return is_sound ? call : std::nullopt;
  }

 private:
  std::optional<std::uint32_t> number_at(Address at) const { return read_value<std::uint32_t>(memory_, at); }

  const GoTable& table_;
  Memory memory_;
  GoHeader header_;
  Address at_;
  GoFunction function_;
};

}  // namespace

std::optional<GoTable> go_table_of(const Binary& binary) {
  auto section = binary.section(".gopclntab");
  if (!section) section = binary.section(".data.rel.ro.gopclntab");  // in a PIE
  const auto text = binary.section(".text");
  const auto header = section ? read_go_header(section->bytes) : std::nullopt;
  if (!header || !text) return std::nullopt;

  GoTable table{section->bytes, header->text_start ? header->text_start : text->address, 0,
                binary.initial_memory()};
  if (const auto module = find_go_module(binary, section->address, *header)) {
    table.text_start = module->text_start;
    // From Go 1.26 the data are in the table, and the table's end follows their address.
    const auto usual = module->rest.begin() + go_layout(*header).function_data_index;
    const auto end = std::find(usual + 1, module->rest.end(), section->address + section->bytes.size());
    table.function_data = end == module->rest.end() ? *usual : *(end - 1);
  }
  return table;
}

std::vector<Frame> go_frames(const GoTable& table, Address address) {
  const Memory memory = memory_of_copy(0, table.bytes);
  const auto header = read_go_header(table.bytes);
  const auto at = header ? find_go_function(memory, *header, address - table.text_start) : std::nullopt;
  const auto function = at ? read_value<GoFunction>(memory, *at) : std::nullopt;
  if (!function) return {};

  const GoFunctionReader reader(table, *header, *at, *function);
  std::vector<Frame> frames;
  Address within = address - table.text_start - function->entry;
  while (const auto call = frames.size() < kMaxGoInlineDepth ? reader.inlined_call(within) : std::nullopt) {
    frames.push_back(reader.frame(call->name, within));
    within = call->position;
  }
  frames.push_back(reader.frame(function->name, within));
  return frames;
}

}  // namespace leakwatch
