#pragma once

#include <cstdint>
#include <string>

#include "model/units.h"

// Small facts about this machine.
namespace leakwatch {

Nanos monotonic_now();
double unix_now();

std::string host_name();
std::string boot_id();
std::string kernel_release();

// The account's name, or its number where it has none. It may ask a directory service, and block.
std::string user_name(unsigned uid);

// Whether no process has this pid any more. A zombie still has.
bool has_ended(int pid);

// Hexadecimal digits from the kernel's generator.
std::string random_id(int digits);

}  // namespace leakwatch
