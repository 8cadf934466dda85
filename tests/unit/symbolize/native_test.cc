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

// The symbols are rustc 1.95's, and the spellings are those of its own demangler.
TEST_CASE("Rust's v0 symbols are spelled as Rust spells them") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"_RNvCsdNmd93uIjN1_3odd4main.llvm.123", "odd::main"},
      {"_RNCNvMCsdNmd93uIjN1_3oddINtB4_4PoolhE4grow0B4_", "<odd::Pool<u8>>::grow::{closure#0}"},
      {"_RNvXs_CsdNmd93uIjN1_3oddINtB4_4PoolhENtNtNtCsgEmfK2I1SDS_4core3ops4drop4Drop4dropB4_",
       "<odd::Pool<u8> as core::ops::drop::Drop>::drop"},
      {"_RNvCsdNmd93uIjN1_3oddu14ffne__iua8519m", "odd::öffne_大"},
      {"_RINvCsdNmd93uIjN1_3odd1tTPSfOuEEB2_", "odd::t::<(*const [f32], *mut ())>"},
      {"_RINvCsdNmd93uIjN1_3odd1cKln5_Kb1_Kc78_EB2_", "odd::c::<-5, true, 'x'>"},
      {"_RINvCsdNmd93uIjN1_3odd1tFG0_UK8C_unwindRL1_hQL0_Atj3_ERL1_hEB2_",
       R"(odd::t::<for<'a, 'b> unsafe extern "C-unwind" fn(&'a u8, &'b mut [u16; 3]) -> &'a u8>)"},
      {"_RINvCsdNmd93uIjN1_3odd1tDG_INtNtNtCsgEmfK2I1SDS_4core3ops8function2FnTRL0_eEEp6OutputThENtNtBw_"
       "6marker4SendEL_EB2_",
       "odd::t::<dyn for<'a> core::ops::function::Fn<(&'a str,), Output = (u8,)> + core::marker::Send>"}};
  for (const auto& each : cases) CHECK(demangle(each.first) == each.second);
}

TEST_CASE("a damaged v0 symbol stays as it is, and a huge one is cut") {
  for (const std::string symbol : {"_R", "_Reset", "_RNvC3odd9main", "_RNvB_1a", "_RB9_", "_RCu3_99"})
    CHECK(demangle(symbol) == symbol);

  for (const char endless : {'h', 'R'}) {  // very wide, and very deep
    const std::string cut = demangle("_RIC1a" + std::string(100'000, endless) + "hE");
    CHECK((cut.starts_with("a::<") && cut.ends_with("…") && cut.size() < 1010));
  }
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
