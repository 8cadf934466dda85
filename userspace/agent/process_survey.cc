#include "agent/process_survey.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "kernel/files.h"
#include "kernel/machine.h"
#include "model/fd.h"
#include "model/text.h"
#include "settings/job.h"
#include "settings/rules.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestProcessText = 8 * kMiB;  // more than the kernel lets an exec take
constexpr std::size_t kLongestSurveyedText = 2000;

std::string process_file(int pid, std::string_view name) { return fmt::format("/proc/{}/{}", pid, name); }

std::string read_process_text(int pid, std::string_view name) {
  return read_file(process_file(pid, name), kLargestProcessText).value_or("");
}

std::vector<std::string> read_process_words(int pid, std::string_view name) {
  const std::string text = read_process_text(pid, name);
  const std::vector<std::string_view> words = split(text, '\0');
  return {words.begin(), words.end()};
}

}  // namespace

std::vector<std::string> read_arguments(int pid) { return read_process_words(pid, "cmdline"); }

Ruling rule_on_process(int pid, unsigned uid, std::span<const DiscoveryRule> rules) {
  if (rules.empty()) return Ruling::none;
  const bool by_name =
      std::ranges::any_of(rules, [](const DiscoveryRule& rule) { return !rule.user.empty(); });
  const DiscoveryRule* rule =
      matching_rule(rules, {.command = fmt::format("{}", fmt::join(read_arguments(pid), " ")),
                            .uid = uid,
                            .user = by_name ? user_name(uid) : "",
                            .cgroups = read_process_text(pid, "cgroup"),
                            .environment = read_process_words(pid, "environ")});
  if (!rule) return Ruling::none;
  return rule->ignore ? Ruling::ignore : Ruling::watch;
}

std::optional<ProcessSurvey> survey_process(int pid, unsigned uid, std::span<const DiscoveryRule> rules) {
  const Fd directory(open(process_file(pid, "cwd").c_str(), O_PATH | O_CLOEXEC));
  const Fd root(open(process_file(pid, "root").c_str(), O_PATH | O_CLOEXEC));
  if (!directory || !root) return std::nullopt;
  std::error_code unknown;
  const std::string path = std::filesystem::read_symlink(process_file(pid, "cwd"), unknown);
  return ProcessSurvey{.ruling = rule_on_process(pid, uid, rules),
                       .command = masked_command(read_arguments(pid)),
                       .directory = shorten(repair_utf8(path), kLongestSurveyedText),
                       .job = with_container(job_from_environment(read_process_words(pid, "environ")),
                                             read_process_text(pid, "cgroup")),
                       .project = load_project_settings(Workplace{directory.get(), root.get(), uid})};
}

}  // namespace leakwatch
