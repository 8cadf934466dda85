#include "symbolize/native/unwinder.h"

#include <elfutils/libdwfl.h>

#include <set>

#include "model/fd.h"
#include "symbolize/native/demangle.h"
#include "symbolize/native/source_frames.h"

namespace leakwatch {
namespace {

constexpr pid_t kOnlyThread = 1;

// The worker opens no file and asks no server, so separate debug files are not looked for.
constexpr Dwfl_Callbacks kNoSearch{
    .find_elf = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, char**, Elf**) { return -1; },
    .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                         char**) { return -1; },
};

constexpr Dwfl_Thread_Callbacks kSubjectCallbacks{
    .next_thread = [](Dwfl*, void* subject,
                      void** thread) { return std::exchange(*thread, subject) ? 0 : kOnlyThread; },
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* result, void* subject) {
          const auto word =
              read_value<Dwarf_Word>(*static_cast<Unwinder::Subject*>(subject)->memory, address);
          *result = word.value_or(0) & kAddressMask;
          return word.has_value();
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* subject) {
          const Registers& registers = *static_cast<Unwinder::Subject*>(subject)->registers;
          dwfl_thread_state_register_pc(thread, registers[kInstructionPointer]);
          return dwfl_thread_state_registers(thread, 0, kDwarfRegisters, registers.data());
        },
};

int collect_address(Dwfl_Frame* frame, void* list) {
  auto& addresses = *static_cast<std::vector<Address>*>(list);
  Dwarf_Addr address = 0;
  bool is_executing = false;
  if (!dwfl_frame_pc(frame, &address, &is_executing)) return DWARF_CB_ABORT;
  // A return address is after its call, and may already be in the next line or function.
  addresses.push_back(is_executing ? address : address - 1);
  return addresses.size() < Unwinder::kMaxDepth ? DWARF_CB_OK : DWARF_CB_ABORT;
}

std::string symbol_at(Dwfl_Module* module, Address address) {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  // In a stripped binary the nearest symbol before an address is usually another function's.
  return name && offset < symbol.st_size ? demangle(name) : "";
}

}  // namespace

Unwinder::Unwinder(const std::vector<Mapping>& mappings) : dwfl_(dwfl_begin(&kNoSearch), dwfl_end) {
  std::set<std::pair<int, Address>> reported;
  dwfl_report_begin(dwfl_.get());
  for (const Mapping& mapping : mappings) {
    Module& module = modules_by_end_[mapping.end] = {mapping, Binary::open(mapping.fd)};
    const auto bias = module.binary ? module.binary->load_bias(mapping) : std::nullopt;
    if (!bias) continue;
    module.bias = *bias;
    module.go_table = go_table_of(*module.binary);
    if (!reported.emplace(mapping.fd, *bias).second) continue;  // a further piece of the same file
    Fd copy(dup(mapping.fd));
    const char* path = mapping.path.c_str();
    if (dwfl_report_elf(dwfl_.get(), path, path, copy.get(), *bias, true)) copy.release();
  }
  dwfl_report_end(dwfl_.get(), nullptr, nullptr);
  dwfl_attach_state(dwfl_.get(), nullptr, kOnlyThread, &kSubjectCallbacks, &subject_);
}

std::vector<Frame> Unwinder::frames(const Registers& registers, const Memory& memory) {
  std::vector<Frame> frames;
  for (const Address address : unwind(registers, memory)) {
    const auto module = modules_by_end_.upper_bound(address);
    if (module == modules_by_end_.end() || address < module->second.mapping.start) continue;  // JIT code
    const auto [named, is_new] = named_.try_emplace(address);
    if (is_new) named->second = name(module->second, address);
    frames.insert(frames.end(), named->second.begin(), named->second.end());
  }
  return frames;
}

std::vector<Address> Unwinder::unwind(const Registers& registers, const Memory& memory) {
  subject_ = {&registers, &memory};
  std::vector<Address> addresses;
  // Running out of memory to read is an error to libdw; the frames found until then are sound.
  dwfl_getthread_frames(dwfl_.get(), kOnlyThread, collect_address, &addresses);
  if (addresses.empty()) addresses.push_back(registers[kInstructionPointer]);
  return addresses;
}

std::vector<Frame> Unwinder::name(const Module& module, Address address) const {
  std::vector<Frame> frames;
  Dwfl_Module* reported = module.binary ? dwfl_addrmodule(dwfl_.get(), address) : nullptr;
  if (reported) {
    Dwarf_Addr bias = 0;
    Dwarf* dwarf = dwfl_module_getdwarf(reported, &bias);
    frames = source_frames(dwarf, address - bias);
    if (frames.empty() && module.go_table) frames = go_frames(*module.go_table, address - module.bias);
    if (frames.empty()) frames.emplace_back();
    if (frames.back().function.empty()) frames.back().function = symbol_at(reported, address);
  }
  if (frames.empty()) frames.emplace_back();
  for (Frame& frame : frames) {
    if (frame.function.empty()) frame.function = "??";
    if (frame.file.empty()) frame.file = module.mapping.path;
  }
  return frames;
}

}  // namespace leakwatch
