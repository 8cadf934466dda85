#include "cli/report_flags.h"

#include "cli/options.h"
#include "cli/output.h"
#include "render/describe.h"

namespace leakwatch {
namespace {

Result<std::string> render_in_full(const Report& report, Format format) {
  if (format != Format::text && format != Format::markdown) return render_report(report, format);
  const Document document = describe_report(report, Medium::full);
  return format == Format::text ? as_text(document) : as_markdown(document, SIZE_MAX / 2);
}

}  // namespace

Result<int> ReportOutput::write(const Report& report) const {
  const auto content = all ? render_in_full(report, chosen_format()) : render_report(report, chosen_format());
  return content.and_then([&](const std::string& text) { return deliver(path, text); });
}

void add_report_flags(CLI::App& command, ReportOutput& output) {
  add_choice<Format>(command, "--format", output.format,
                     {Format::text, Format::json, Format::html, Format::markdown, Format::junit,
                      Format::perfetto, Format::pprof},
                     "By default the one that the file's name suggests, or text");
  command.add_flag("--all", output.all, "In text or Markdown, list every finding, test, stack and frame");
  command.add_option("-o,--output", output.path, "Write to this file")->type_name("FILE");
}

}  // namespace leakwatch
