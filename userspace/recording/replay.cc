#include "recording/replay.h"

#include <fmt/core.h>

#include "engine/run/resumed.h"
#include "engine/run/watched_run.h"
#include "judge/findings/origins.h"
#include "recording/reader.h"

namespace leakwatch {

Result<Replay> replay_recording(Fd file) {
  auto reader = RecordingReader::open(std::move(file));
  if (!reader) return fail(reader.error());

  std::optional<WatchedRun> run;
  Nanos last_time{};
  reader->drain([&](const Event& event) {
    last_time = std::max(last_time, event.time);
    // An agent that takes a run over begins it again, from what the one before had saved.
    if (const auto* began = std::get_if<RunBegan>(&event.what)) {
      run.emplace(event, *began);
    } else if (run) {
      run->apply(event);
    }
  });
  if (!reader->outcome()) return fail(reader->outcome().error());
  if (!run) return fail("is cut off before its first event");

  const bool is_cut_off = !reader->is_complete();
  RunEvidence evidence = run->evidence(last_time);
  Run& about = evidence.facts.report.run;
  about.live = false;
  if (reader->unknown_events() > 0) about.losses["unknown_to_this_release"] = reader->unknown_events();
  if (is_cut_off) {
    about.partial = true;
    about.gaps.push_back(
        fmt::format("the recording is cut off {} into the run", format_duration(about.seconds)));
    ++about.losses["recording_cut_off"];
  }

  Report report = judge_evidence(std::move(evidence));
  attach_stacks(report, run->origin_names());
  if (!run->has_ended()) doubt_leaks(report);
  return Replay{std::move(report), is_cut_off};
}

}  // namespace leakwatch
