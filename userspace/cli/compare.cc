#include "cli/commands.h"
#include "cli/find_report.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "render/formats.h"

namespace leakwatch {
namespace {

struct CompareOptions {
  std::string before;
  std::string after;
  std::optional<Format> format;
  std::string output;
  bool shared = false;
};

Result<int> write_comparison(const CompareOptions& options) {
  if (options.before.empty() || options.after.empty()) return fail("a run's name is empty");
  const auto before = find_report(options.before, options.shared);
  if (!before) return fail(before.error());
  const auto after = find_report(options.after, options.shared);
  if (!after) return fail(after.error());

  return render_comparison(*before, *after, options.format.value_or(page_or_text(options.output)))
      .and_then([&](const std::string& text) { return deliver(options.output, text); });
}

}  // namespace

Command compare_command(CLI::App& app) {
  auto options = std::make_shared<CompareOptions>();
  CLI::App& command = *app.add_subcommand("compare", "Show what changed between two runs");
  command.add_option("before", options->before, "A run's id, or a JSON report")->type_name("A")->required();
  command.add_option("after", options->after, "Likewise")->type_name("B")->required();
  add_choice<Format>(command, "--format", options->format,
                     {Format::text, Format::markdown, Format::json, Format::html},
                     "text by default, or html for a file named so");
  command.add_flag_callback(
      "--json", [options] { options->format = Format::json; }, "Short for --format json");
  command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
  add_shared_flag(command, options->shared);
  return {&command, [options] { return write_comparison(*options); }};
}

}  // namespace leakwatch
