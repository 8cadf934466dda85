#pragma once

#include "model/report.h"
#include "render/document/document.h"

namespace leakwatch {

// "4 workers at once, of up to 210 MiB each; 2 fit in…". Empty unless two ran at once. Not yet made
// printable.
std::string describe_workers(const Run& run);

// "At the peak: test_a (200 MiB), test_b (190 MiB) and 2 more." Empty if no two tests overlapped then.
std::string describe_overlap(const Report& report);

// Each worker's peak, and what it was running at the run's.
void add_workers(Document& document, const Report& report);

}  // namespace leakwatch
