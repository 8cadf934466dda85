// The tables and names that are read from a watched program.
#include "support/target.h"
#include "symbolize/native/demangle.h"
#include "symbolize/native/go_table.h"
#include "symbolize/python/code.h"

void leakwatch::fuzz(std::string_view input) {
  for (const Address address : {0x1000, 0x1010, 0x2000})
    go_frames({input, 0x1000, 1, memory_of_copy(0, input)}, address);
  demangle(input);
  for (const unsigned width : {1, 2, 4}) expect(is_utf8(python_text(input, width)), "a Python name is UTF-8");
  for (const int version : {10, 11}) {
    const Frame frame = python_frame({version, "f", "f.py", 1, std::string(input)}, std::ssize(input));
    expect(frame.line.value_or(1) > 0, "a line is positive");
  }
}
