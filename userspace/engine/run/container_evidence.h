#pragma once

#include "correlate/container_ledger.h"
#include "engine/run/evidence.h"

namespace leakwatch {

// Adds the run's containers and their findings. Call it while the evidence has only this run's own tests.
void add_containers(RunEvidence& evidence, const ContainerLedger& ledger);

}  // namespace leakwatch
