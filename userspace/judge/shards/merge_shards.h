#pragma once

#include <vector>

#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

// One report from those of a job's shards, of which there must be one at least. Their order does not matter,
// and some may be merged reports themselves. A shard counts once, and a retry replaces it. With fewer than
// `expected`, the run is partial. Its id is the shards' ids, joined.
Result<Report> merge_shards(std::vector<Report> reports, std::int64_t expected = 0);

// The job's name without what varies between its shards and its branches.
std::string common_job_name(const Job& job);

}  // namespace leakwatch
