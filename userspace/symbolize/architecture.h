#pragma once

#include <linux/audit.h>

#include <array>
#include <cstdint>

// What differs between x86-64 and arm64 in reading a stack.
namespace leakwatch {

using Address = std::uint64_t;

// Registers have DWARF's numbers. kExtraRegister is the probes' lw_registers::extra.
#if defined(__x86_64__)
enum RegisterNumber { kExtraRegister = 3, kFramePointer = 6, kStackPointer = 7, kInstructionPointer = 16 };
constexpr unsigned kDwarfRegisters = 17;
constexpr bool kHasLinkRegister = false;
constexpr Address kAddressMask = ~Address{0};
constexpr Address kMaxPthreadGap = 0;
constexpr std::uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
enum RegisterNumber { kFramePointer = 29, kExtraRegister = 30, kStackPointer = 31, kInstructionPointer = 32 };
constexpr unsigned kDwarfRegisters = 32;
constexpr bool kHasLinkRegister = true;
constexpr Address kAddressMask = (Address{1} << 48) - 1;  // above it, a return address may be signed
constexpr Address kMaxPthreadGap = 4096;  // how far pthread_self() is below the thread pointer
constexpr std::uint32_t kAuditArchitecture = AUDIT_ARCH_AARCH64;
#endif

// Those that were not captured are 0.
using Registers = std::array<std::uint64_t, kInstructionPointer + 1>;

}  // namespace leakwatch
