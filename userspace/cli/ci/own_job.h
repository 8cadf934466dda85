#pragma once

#include "model/report.h"

namespace leakwatch {

// The CI job that this process is in. Outside one, the Git checkout gives what it can.
Job own_job();

}  // namespace leakwatch
