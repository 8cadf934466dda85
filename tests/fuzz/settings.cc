// Settings files, which the privileged agent reads from any project, and what is taken from a job's
// variables.
#include "settings/settings.h"

#include "settings/job.h"
#include "settings/listen_address.h"
#include "support/target.h"

void leakwatch::fuzz(std::string_view input) {
  const SettingsFile file{"settings.yaml", std::string(input)};
  (void)parse_host_settings(file, kGiB);
  const auto project = parse_project_settings(file, kGiB);
  expect(project || project.error().message.starts_with(file.path), "an error names its file");
  (void)parse_listen_address(input);

  const auto lines = split(input, '\n');
  const std::vector<std::string> words(lines.begin(), lines.end());
  expect(mask_secrets(words).size() == words.size(), "masking keeps every word");
  const Job job = job_from_environment(words);
  expect(is_utf8(job.url) && is_utf8(job.name) && is_utf8(job.branch), "a job's text is UTF-8");
}
