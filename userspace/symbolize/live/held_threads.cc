#include "symbolize/live/held_threads.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <thread>

#include "model/units.h"
#include "symbolize/live/system_call.h"

namespace leakwatch {
namespace {

constexpr auto kPauseLimit = 200ms;

template <typename RegisterSet>
bool read_register_set(int tid, std::uintptr_t kind, RegisterSet& set) {
  iovec buffer{&set, sizeof set};
  return ptrace(PTRACE_GETREGSET, tid, kind, &buffer) == 0;
}

void keep_registers(const user_regs_struct& r, HeldThread& thread) {
#ifdef __x86_64__
  thread.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                      r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
  thread.thread_pointer = r.fs_base;
#else
  Registers& registers = thread.registers.emplace();
  std::ranges::copy(r.regs, registers.begin());
  registers[kExtraRegister] &= kAddressMask;
  registers[kStackPointer] = r.sp;
  registers[kInstructionPointer] = r.pc;
  read_register_set(thread.tid, NT_ARM_TLS, thread.thread_pointer);
#endif
}

// Polls instead of calling waitpid, which would swallow a signal that was on its way to the thread.
bool read_registers(const ProcessDirectory& process, HeldThread& thread,
                    std::chrono::steady_clock::time_point deadline) {
  user_regs_struct general{};
  while (!read_register_set(thread.tid, NT_PRSTATUS, general)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  if (!process.state(thread.tid)) return false;  // the tid has passed to another process
  keep_registers(general, thread);
  return true;
}

// For a thread that a debugger has, or that is in an uninterruptible sleep.
void read_registers_from_proc(const ProcessDirectory& process, HeldThread& thread) {
  const auto call = current_system_call(process, thread.tid);
  if (!call) return;
  auto& registers = thread.registers.emplace(Registers{});
  registers[kStackPointer] = call->stack_pointer;
  registers[kInstructionPointer] = call->instruction_pointer;
}

}  // namespace

std::vector<HeldThread> hold_threads(const ProcessDirectory& process) {
  std::vector<HeldThread> threads;
  std::vector<bool> seized;
  for (const int tid : process.numbers_in("task")) {
    if (threads.size() == kMaxThreadsOfProcess) break;
    if (process.state(tid) == 'Z') continue;
    threads.push_back({tid, process.name(tid)});
    seized.push_back(ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) == 0 &&
                     ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0);
  }
  const auto deadline = std::chrono::steady_clock::now() + kPauseLimit;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    if (!seized[i] || !read_registers(process, threads[i], deadline))
      read_registers_from_proc(process, threads[i]);
  }
  return threads;
}

}  // namespace leakwatch
