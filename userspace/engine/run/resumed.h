#pragma once

#include "engine/run_table.h"

namespace leakwatch {

// A run that outlives its agent is taken up by the next one. These join the two parts.

// Makes `run` the rest of one that began earlier. The gap counts as lost evidence.
void continue_after_gap(NewRun& run, const Clock& clock);

// The report of a run whose end no agent saw.
Report closed_unseen(Report saved, bool host_went_down);

// Puts the earlier tests, timeline and findings first.
void add_earlier_part(RunEvidence& evidence, Report earlier);

// What the tests still held may have been released unseen, so it is at most suspect.
void doubt_leaks(Report& report);

}  // namespace leakwatch
