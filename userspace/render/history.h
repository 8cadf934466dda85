#pragma once

#include <span>
#include <string>

#include "judge/compare/history.h"
#include "render/document/document.h"

namespace leakwatch {

// Entries come oldest first, and are shown newest first.
Document describe_history(std::string_view test, std::span<const HistoryEntry> entries);
// "rise 2.0 MiB → 90 MiB". Empty where nothing changed.
std::string shifts_of(const HistoryEntry& entry);
std::string history_json(std::string_view test, std::span<const HistoryEntry> entries);

}  // namespace leakwatch
