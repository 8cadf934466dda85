#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "model/result.h"

// Each of these declares a command's flags, and returns what to do once they are parsed.
namespace leakwatch {

struct Command {
  CLI::App* app = nullptr;
  std::function<Result<int>()> action;  // gives the exit status; an error is printed, and gives 125
};

Command run_command(CLI::App& app, std::vector<std::string> words_from_separator);
Command top_command(CLI::App& app);
Command runs_command(CLI::App& app);
Command report_command(CLI::App& app);
Command replay_command(CLI::App& app);
Command leftovers_command(CLI::App& app);
Command stacks_command(CLI::App& app);
Command stop_command(CLI::App& app);
Command compare_command(CLI::App& app);
Command merge_command(CLI::App& app);
Command history_command(CLI::App& app);
Command job_command(CLI::App& app);
Command incidents_command(CLI::App& app);
Command export_command(CLI::App& app);
Command test_alert_command(CLI::App& app);
Command mark_command(CLI::App& app);
Command env_command(CLI::App& app);
Command agent_command(CLI::App& app);
Command doctor_command(CLI::App& app);

}  // namespace leakwatch
