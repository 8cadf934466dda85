#include "cli/commands.h"
#include "cli/filter_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "codec/json.h"
#include "render/formats.h"
#include "shared_store/shared_history.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct HistoryOptions {
  std::string test;
  RunFilter filter;
  std::size_t limit = 50;
  std::optional<Format> format;
  std::string output;
  bool shared = false;

  Format chosen_format() const { return format.value_or(page_or_text(output)); }
};

Result<int> write_shared_history(const HistoryOptions& options) {
  const auto history = read_shared_store([&](SharedStoreReader& reader) {
    return load_shared_history(reader, options.test, options.filter, options.limit);
  });
  if (!history) return fail(history.error());
  return render_history(history->test, history->entries, options.chosen_format())
      .and_then([&](const std::string& text) { return deliver(options.output, text); });
}

Result<int> write_history(const HistoryOptions& options) {
  if (options.shared) return write_shared_history(options);
  const Json arguments{{"test", options.test},
                       {"filter", options.filter},
                       {"limit", options.limit},
                       {"format", options.chosen_format()}};
  return ask_store("history", arguments).and_then([&](const std::string& text) {
    return deliver(options.output, text);
  });
}

}  // namespace

Command history_command(CLI::App& app) {
  auto options = std::make_shared<HistoryOptions>();
  CLI::App& command = *app.add_subcommand("history", "Show one test across runs, and where it changed");
  command.add_option("test", options->test, "Its name, or a part that no other test has")
      ->type_name("TEST")
      ->required();
  add_filter_flags(command, options->filter);
  command.add_option("--limit", options->limit, "Show this many runs; 50 by default")
      ->check(CLI::Range(1, 10'000));
  add_choice<Format>(command, "--format", options->format,
                     {Format::text, Format::markdown, Format::json, Format::html},
                     "text by default, or html for a file named so");
  command.add_flag_callback(
      "--json", [options] { options->format = Format::json; }, "Short for --format json");
  command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
  add_shared_flag(command, options->shared);
  return {&command, [options] { return write_history(*options); }};
}

}  // namespace leakwatch
