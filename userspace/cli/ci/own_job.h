#pragma once

#include "model/report.h"

namespace leakwatch {

// The CI job that this process is in. Outside one, the Git checkout gives what it can.
Job own_job();

// The ids that this job's runs may have. A step can lack GitHub's tracking id: one in a container does,
// and so does one that clears it to keep a daemon alive.
std::vector<std::string> own_job_ids();

}  // namespace leakwatch
