#include <doctest/doctest.h>
#include <fcntl.h>
#include <rapidcheck.h>
#include <sys/wait.h>

#include "model/fd.h"
#include "symbolize/native/demangle.h"
#include "symbolize/native/go_table.h"
#include "symbolize/native/unwinder.h"
#include "symbolize/worker/sandbox.h"

namespace leakwatch {

TEST_CASE("symbols are spelled as in their source") {
  CHECK(demangle("read@@GLIBC_2.2.5") == "read");
  CHECK(demangle("_ZN5Cache4keepEi") == "Cache::keep(int)");
  CHECK(demangle("_ZN4pool4grow17h0123456789abcdefE") == "pool::grow");
  CHECK(demangle("_ZN4pool4grow28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE") ==
        "pool::grow::{{closure}}");
  CHECK(demangle("_Znonsense") == "_Znonsense");
}

TEST_CASE("a damaged Go table names nothing from outside itself") {
  CHECK(rc::check([](const std::vector<std::uint8_t>& fields, const std::string& rest, std::uint8_t address) {
    std::string table("\xf1\xff\xff\xff\0\0\1\x08", 8);
    for (const std::uint8_t field : fields) table += static_cast<char>(field) + std::string(7, '\0');
    table += rest;
    for (const Frame& frame : go_frames({table, 0, 1, memory_of_copy(0, table)}, address)) {
      RC_ASSERT(table.find(frame.function) != std::string::npos);
      RC_ASSERT(table.find(frame.file) != std::string::npos);
    }
  }));
}

TEST_CASE("code in a file that is no ELF is named by the file alone") {
  const Fd file(open(LEAKWATCH_SOURCE_DIR "/LICENSE", O_RDONLY));
  REQUIRE(file);
  Unwinder unwinder({{0x1000, 0x2000, 0, "/opt/odd", file.get()}});
  Registers registers{};
  registers[kInstructionPointer] = 0x1800;
  CHECK(unwinder.frames(registers, memory_of_copy(0, "")) == std::vector<Frame>{{"??", "/opt/odd"}});
}

TEST_CASE("a confined process can use its descriptors, and can neither open, signal nor fork") {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    const Fd file(open(LEAKWATCH_SOURCE_DIR "/LICENSE", O_RDONLY));
    if (!confine_self() || !read_value<char>(memory_of_file(file.get()), 0)) _exit(1);
    _exit(open("/dev/null", O_RDONLY) >= 0 ? 2 : kill(parent, 0) == 0 ? 3 : fork() >= 0 ? 4 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace leakwatch
