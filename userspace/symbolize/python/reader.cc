#include "symbolize/python/reader.h"

#include "symbolize/python/code.h"

namespace leakwatch {
namespace {

class PythonReader {
 public:
  PythonReader(const python_layout& layout, const Memory& memory) : layout_(layout), memory_(memory) {}

  std::vector<PythonThread> threads() const {
    std::vector<PythonThread> found;
    Address interpreter = word(layout_.runtime_address + layout_.runtime_interpreters);
    for (int i = 0; interpreter && i < kMaxInterpreters; ++i) {
      Address state = word(interpreter + layout_.interpreter_threads);
      while (state && word(state + PYTHON_THREAD_INTERPRETER) == interpreter && found.size() < kMaxThreads) {
        found.push_back(thread(state));
        state = word(state + PYTHON_THREAD_NEXT);
      }
      interpreter = word(interpreter + layout_.interpreter_next);
    }
    return found;
  }

 private:
  static constexpr int kMaxInterpreters = 64;
  static constexpr std::size_t kMaxThreads = 1024;
  static constexpr int kMaxFrames = 256;
  static constexpr std::uint64_t kMaxCharacters = 1024;
  static constexpr std::uint64_t kMaxLineTableBytes = 1 << 20;

  PythonThread thread(Address state) const {
    PythonThread found{.thread_pointer = word(state + layout_.thread_id)};
    Address frame = word(state + layout_.thread_frame);
    if (frame && layout_.cframe_frame >= 0) frame = word(frame + layout_.cframe_frame);
    for (int i = 0; frame && i < kMaxFrames; ++i, frame = word(frame + layout_.frame_previous)) {
      if (is_shim(frame)) continue;
      const Address code = word(frame + layout_.frame_code) & ~Address{PYTHON_REFERENCE_TAG};
      if (word(code + PYTHON_OBJECT_TYPE) != layout_.code_type_address) break;
      found.frames.push_back(python_frame(read_code(code), offset_in(frame, code)));
    }
    found.complete = frame == 0;
    return found;
  }

  bool is_shim(Address frame) const {
    return layout_.first_shim_owner &&
           value<std::uint8_t>(frame + layout_.frame_owner) >= layout_.first_shim_owner;
  }

  std::int64_t offset_in(Address frame, Address code) const {
    const Address field = frame + layout_.frame_instruction;
    if (layout_.minor_version == 10) return std::int64_t{value<std::int32_t>(field)} * 2;
    return static_cast<std::int64_t>(word(field) - code - layout_.code_instructions);
  }

  PythonCode read_code(Address code) const {
    const Address table = word(code + layout_.code_line_table);
    return {
        layout_.minor_version, text(word(code + layout_.code_name)), text(word(code + layout_.code_file)),
        value<std::int32_t>(code + layout_.code_first_line),
        bytes(table + PYTHON_BYTES_DATA, std::min(word(table + PYTHON_OBJECT_LENGTH), kMaxLineTableBytes))};
  }

  std::string text(Address object) const {
    const auto state = value<std::uint8_t>(object + PYTHON_STRING_STATE);
    if (!(state & PYTHON_STRING_COMPACT)) return "??";
    const unsigned width = (state >> 2) & 7;
    const Address start = object + (state & PYTHON_STRING_ASCII ? layout_.ascii_text : layout_.wide_text);
    return python_text(bytes(start, std::min(word(object + PYTHON_OBJECT_LENGTH), kMaxCharacters) * width),
                       width);
  }

  std::string bytes(Address start, std::size_t size) const {
    std::string found(size, '\0');
    return memory_(start, found) ? found : "";
  }

  template <typename T>
  T value(Address address) const {
    return read_value<T>(memory_, address).value_or(0);
  }
  Address word(Address address) const { return value<Address>(address); }

  const python_layout& layout_;
  const Memory& memory_;
};

}  // namespace

std::vector<PythonThread> read_python_threads(const python_layout& layout, const Memory& memory) {
  return PythonReader(layout, memory).threads();
}

}  // namespace leakwatch
