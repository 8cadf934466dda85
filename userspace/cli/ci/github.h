#pragma once

#include "model/report.h"
#include "render/document/document.h"

namespace leakwatch {

bool is_on_github();

// On GitHub Actions, adds `document` to the step summary and annotates the findings, those of severity
// `failing` or higher as errors. Elsewhere it does nothing.
void tell_github(const Report& report, const Document& document, Severity failing);

}  // namespace leakwatch
