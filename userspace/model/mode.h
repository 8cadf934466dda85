#pragma once

#include <string_view>

// What watched a run: the probes, or in basic mode a socket and /proc.
namespace leakwatch {

inline constexpr std::string_view kKernelMode = "kernel";
inline constexpr std::string_view kBasicMode = "basic";

// /proc says which signal ended a process, and not who sent it.
inline constexpr const char* kUnknownSender = "an unknown sender";

// The watcher was held up for so long that an adapter stopped sending it markers.
inline constexpr const char* kMarkersUnansweredLoss = "markers_unanswered";

}  // namespace leakwatch
