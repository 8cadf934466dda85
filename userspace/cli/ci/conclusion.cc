#include "cli/ci/conclusion.h"

#include <unistd.h>

#include "cli/ci/github.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "kernel/files.h"
#include "model/text.h"
#include "render/comparison.h"
#include "render/describe.h"
#include "render/phrases.h"
#include "render/read_report.h"
#include "render/summary.h"

namespace leakwatch {

void add_conclusion_flags(CLI::App& command, ConclusionOptions& options) {
  for (const Format format : {Format::json, Format::html, Format::junit, Format::markdown}) {
    const std::string name(name_of(format));
    const auto note_path = [&options, format](const std::string& path) { options.outputs[format] = path; };
    command.add_option_function<std::string>("--" + name, note_path, "Also write the report as " + name)
        ->type_name("FILE");
  }
  add_choice<Severity>(command, "--fail-on", options.gate.fail_on,
                       {Severity::leak, Severity::suspect, Severity::note},
                       "Exit with 123 on a finding this severe, or worse");
  add_parsed_option(command, "--min-tests", options.gate.min_tests, parse_count,
                    "With --fail-on, exit with 125 if fewer tests were seen; 1 by default")
      ->type_name("N");
  command
      .add_option_function<std::string>(
          "--baseline", [&options](const std::string& path) { options.baseline = path; },
          "Fail only on what is new or clearly worse than in this JSON report, or in that branch's latest "
          "run")
      ->type_name("FILE|branch:NAME");
  command.add_flag("--no-github", options.no_github,
                   "On GitHub Actions, write no step summary or annotations");
}

Result<Conclusion> Conclusion::prepare(ConclusionOptions options,
                                       std::map<std::string, std::string> other_files) {
  std::erase_if(other_files, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [format, path] : options.outputs) other_files[fmt::format("--{}", name_of(format))] = path;
  if (const auto usable = check_output_files(other_files); !usable) return fail(usable.error());

  Conclusion conclusion;
  constexpr std::string_view kBranch = "branch:";
  if (options.baseline && options.baseline->starts_with(kBranch)) {
    conclusion.baseline_branch_ = trim(std::string_view(*options.baseline).substr(kBranch.size()));
    if (conclusion.baseline_branch_.empty())
      return fail("--baseline branch: names no branch", "write it like branch:main");
    const auto location = find_shared_store();
    if (!location) return fail(location.error());
    conclusion.shared_store_ = *location;
  } else if (options.baseline) {
    auto baseline = read_report(*options.baseline);
    if (!baseline) return fail("the baseline " + baseline.error().message, baseline.error().hint);
    conclusion.baseline_ = std::move(*baseline);
  }
  if (options.baseline) options.gate.fail_on = options.gate.fail_on.value_or(Severity::leak);
  conclusion.options_ = std::move(options);
  return conclusion;
}

bool Conclusion::needs_tests() const {
  return options_.baseline || !options_.outputs.empty() || (!options_.no_github && is_on_github());
}

void Conclusion::look_for_baseline(const BaselineSubject& subject) {
  if (!baseline_branch_.empty())
    baseline_search_ = std::make_unique<BranchBaseline>(baseline_branch_, subject, shared_store_);
}

int Conclusion::draw(const Report& report, int command_status) {
  std::optional<Report> news;
  std::vector<Block> standing;
  if (baseline_search_) {
    BranchBaseline::Outcome found = baseline_search_->finish();
    baseline_ = std::move(found.report);
    standing.emplace_back(Paragraph{std::move(found.sentence)});
  }
  if (baseline_) {
    const std::vector<FindingChange> changes = finding_changes(*baseline_, report);
    news = only_news(report, changes);
    std::ranges::move(describe_standing(changes), std::back_inserter(standing));
  }
  const Report& judged = news ? *news : report;
  Document document = describe_report(judged, Medium::paper);
  // With a gate on leaks, new suspects do not fail it.
  const bool passes_baseline =
      baseline_ && apply_gate(options_.gate, judged, 0).status == 0 && judged.run.verdict >= Verdict::suspect;
  if (passes_baseline && !saw_only_stand_ins(judged.run))
    document.badge = {"passes its baseline", Tone::good};
  document.blocks.insert(document.blocks.begin(), standing.begin(), standing.end());

  print_to_stderr(
      run_summary(judged, wants_colour(STDERR_FILENO), as_text({.blocks = standing}), document.badge));
  bool all_written = true;
  for (const auto& [format, path] : options_.outputs) {
    // JSON is the record, and may be the next baseline, so it has every finding as it is.
    const auto content = format == Format::markdown
                             ? as_markdown(document)
                             : render_report(format == Format::json ? report : judged, format);
    const auto written =
        content.and_then([&path = path](const std::string& text) { return deliver(path, text); });
    if (!written) print_error(written.error());
    all_written = all_written && written;
  }
  if (!options_.no_github) tell_github(judged, document, options_.gate.fail_on.value_or(Severity::fatal));

  const GateResult gate = apply_gate(options_.gate, judged, command_status);
  if (!gate.reason.empty()) print_notice(gate.reason);
  return gate.status == 0 && !all_written ? kStatusCannotWatch : gate.status;
}

}  // namespace leakwatch
