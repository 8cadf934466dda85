// A recording, as far as its report in text and JSON. Most inputs are unpacked, or the checksum would stop
// them.
#include "kernel/spawn.h"
#include "recording/replay.h"
#include "render/formats.h"
#include "support/target.h"

namespace leakwatch {

void fuzz(std::string_view input) {
  const auto replay = file_holding(input).and_then(replay_recording);
  if (!replay) return expect(is_utf8(replay.error().message), "an error is text");
  expect(!replay->is_cut_off || replay->report.run.partial, "a recording that is cut off says so");
  for (const Format format : {Format::text, Format::json}) (void)render_report(replay->report, format);
}

}  // namespace leakwatch
