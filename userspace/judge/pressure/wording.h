#pragma once

#include <string>
#include <string_view>

#include "judge/pressure/suspects.h"
#include "model/disk_events.h"

// The sentences of an alert. They hold users' text as it is: each sink makes it safe for its own medium.
namespace leakwatch {

// "ci-7", or "cgroup /ci/job on ci-7".
std::string describe_scope(std::string_view host, std::string_view scope);

// "ci-7 will swap in about 40 s"
std::string alert_headline(std::string_view place, const Forecast& forecast);

// "the disk at /tmp on ci-7 will be full in about 40 s"
std::string disk_headline(std::string_view name, const DiskUsage& disk, std::optional<double> seconds_left);

// "test_reconnect is growing 78 MiB/s, now 31 GiB"
std::string describe_blame(const Blame& blame);

// A test's name, or what a holder is instead.
std::string describe_suspect(const Party& party);

// The headline, the detail and the job's address, each if there is one.
std::string alert_message(std::string_view headline, std::string_view detail, const Job& job);

}  // namespace leakwatch
