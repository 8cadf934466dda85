#pragma once

#include <CLI/CLI.hpp>

#include "render/formats.h"

namespace leakwatch {

// How `report` and `replay` write a run.
struct ReportOutput {
  std::optional<Format> format;
  std::string path;
  bool all = false;

  Format chosen_format() const { return format.value_or(format_for_file(path)); }
  Result<int> write(const Report& report) const;
};

void add_report_flags(CLI::App& command, ReportOutput& output);

}  // namespace leakwatch
