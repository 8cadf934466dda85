#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

// What may be kept of a job's surroundings. All of it is pure.
namespace leakwatch {

// From NAME=value entries. Only an allow-list of variables is read, and what they give is masked.
Job job_from_environment(std::span<const std::string> environment);

// Adds the container and the pod that the text of /proc/PID/cgroup shows.
Job with_container(Job job, std::string_view cgroups);

// A command line or a URL, with *** for each password, token and key in it.
std::string mask_secrets(std::string_view text);

// The same for separate words, where a secret may hold spaces.
std::vector<std::string> mask_secrets(std::span<const std::string> argv);

// The words as one line that is fit to store: masked, in UTF-8, and of at most `limit` characters.
std::string masked_command(std::span<const std::string> argv, std::size_t limit = 2000);

}  // namespace leakwatch
