#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run/watch.h"

namespace leakwatch {
namespace {

template <typename Figure>
Result<Figure> above_zero(Figure figure) {
  if (figure > 0) return figure;
  return fail("it must be above 0");
}

Result<double> seconds_above_zero(const std::string& text) {
  return parse_duration(text).map(to_seconds).and_then(above_zero<double>);
}

void add_guard_flags(CLI::App& command, Guards& guards) {
  const auto size = [](const std::string& text) { return parse_size(text).and_then(above_zero<Bytes>); };
  const auto count = [](const std::string& text) {
    return parse_count(text).and_then(above_zero<std::int64_t>);
  };
  add_parsed_option(command, "--max-memory", guards.max_memory_bytes, size,
                    "Stop the run when it holds this much")
      ->type_name("SIZE");
  add_parsed_option(command, "--max-handles", guards.max_handles, count,
                    "Stop the run when it has this many open")
      ->type_name("N");
  add_parsed_option(command, "--stall", guards.stall_seconds, seconds_above_zero,
                    "Stop the run when one test takes this long")
      ->type_name("DURATION");
  add_parsed_option(command, "--linger", guards.linger_seconds, seconds_above_zero,
                    "Stop the run when it hangs this long after its last test")
      ->type_name("DURATION");
  command.add_flag("--count-containers", guards.count_containers,
                   "Count the containers that the run starts toward --max-memory, and stop them with it");
  command.add_flag("--dry-run", guards.dry_run, "Report a breach of these, and let the run go on");
}

void add_confirm_flags(CLI::App& command, RunOptions& options) {
  command.add_flag("--confirm", options.confirm,
                   "Repeat the doubtful tests, to see whether they keep leaking");
  add_parsed_option(command, "--confirm-for", options.confirm_seconds, seconds_above_zero,
                    "Confirm, spending at most this long in each process (30s)")
      ->type_name("DURATION");
}

// The command may also follow the flags with no "--", and then any "--" is its own.
Result<std::vector<std::string>> command_from(std::vector<std::string> unparsed,
                                              const std::vector<std::string>& from_separator) {
  if (!unparsed.empty() && unparsed.front().starts_with('-')) {
    return fail("there is no flag " + unparsed.front(), "see `leakwatch run --help`");
  }
  const bool skips_separator = unparsed.empty() && !from_separator.empty();
  unparsed.insert(unparsed.end(), from_separator.begin() + (skips_separator ? 1 : 0), from_separator.end());
  if (unparsed.empty()) return fail("there is no command to run", "leakwatch run -- python3 -m pytest");
  return unparsed;
}

}  // namespace

Command run_command(CLI::App& app, std::vector<std::string> words_from_separator) {
  auto options = std::make_shared<RunOptions>();
  CLI::App& command =
      *app.add_subcommand("run", "Run a suite, watched: leakwatch run [OPTIONS] -- COMMAND...");
  command.prefix_command();
  add_conclusion_flags(command, options->conclusion);
  add_guard_flags(command, options->guards);
  add_confirm_flags(command, *options);
  command.add_option("--record", options->record, "Also write the run's events, for `leakwatch replay`")
      ->type_name("FILE");
  add_choice<WantedMode>(
      command, "--mode", options->mode, {WantedMode::automatic, WantedMode::kernel, WantedMode::basic},
      "Watch with the kernel's probes, or with no privilege; auto takes the best there is");
  command.add_flag("--no-inject", options->no_inject, "Leave the environment alone: no adapter is loaded");
  command.add_flag("--sudo", options->sudo, "Start the agent through sudo; the command still runs as you");
  command.footer(
      "The exit status is the command's, except: 123 for a finding under --fail-on, 124 where a guard\n"
      "stopped the run, 125 where it could not be watched, 126 and 127 where it could not be executed.");

  return {&command, [&command, options, words = std::move(words_from_separator)] {
            return command_from(command.remaining(), words).and_then([&](std::vector<std::string> found) {
              options->command = std::move(found);
              return watch_command(*options);
            });
          }};
}

}  // namespace leakwatch
