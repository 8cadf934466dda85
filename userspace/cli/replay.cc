#include <fcntl.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report_flags.h"
#include "model/text.h"
#include "recording/replay.h"

namespace leakwatch {
namespace {

struct ReplayOptions {
  std::string file;
  ReportOutput output;
};

Result<int> write_replay(const ReplayOptions& options) {
  Fd file(open(options.file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot read " + options.file);
  const auto replay = replay_recording(std::move(file));
  if (!replay) return fail(options.file + " " + replay.error().message, replay.error().hint);
  if (replay->is_cut_off)
    print_notice(options.file + " is cut off, so this report covers only the part that it holds");
  return options.output.write(replay->report);
}

}  // namespace

Command replay_command(CLI::App& app) {
  auto options = std::make_shared<ReplayOptions>();
  CLI::App& command = *app.add_subcommand("replay", "Show the run that `run --record` recorded");
  command.add_option("file", options->file, "The recording")->type_name("FILE")->required();
  add_report_flags(command, options->output);
  return {&command, [options] { return write_replay(*options); }};
}

}  // namespace leakwatch
