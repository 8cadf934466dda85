#pragma once

#include <span>

#include "model/report.h"
#include "model/run_settings.h"

namespace leakwatch {

// Turns what an allowance covers into notes, and lists the allowances that covered nothing. Where
// one covers some of a finding's tests, the finding goes on without them. Nothing excuses a death.
void apply_allowances(Report& report, std::span<const Allowance> allowances);

bool covers(const Allowance& allowance, const Container& container);

}  // namespace leakwatch
