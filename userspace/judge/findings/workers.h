#pragma once

#include <string>

#include "model/report.h"
#include "model/run_settings.h"

namespace leakwatch {

// Works out how many workers fit. Where there were more, the findings of a run that ran out of memory say so.
void judge_workers(Report& report, const Guards& guards);

bool ran_out_of_memory(const Finding& finding);

// "2 fit in the 500 MiB that cgroup /job had room for". Empty where that is not known.
std::string describe_fit(const Parallelism& parallelism);

}  // namespace leakwatch
