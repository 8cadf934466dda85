#include "agent/ports/proc_surveyor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <filesystem>

#include "host/processes.h"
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

// sudo drops the job's variables, but has them itself.
JobOwner owner_of_command(int pid, unsigned uid) {
  constexpr std::string_view kSudoUser = "SUDO_UID=";
  const std::vector<std::string> environment = read_process_words(pid, "environ");
  JobOwner owner{uid, job_from_environment(environment)};
  const auto sudo_user = std::ranges::find_if(
      environment, [&](const std::string& entry) { return entry.starts_with(kSudoUser); });
  const auto parent = uid == 0 && sudo_user != environment.end() ? parent_of_process(pid) : std::nullopt;
  if (!parent || base_name(read_program(*parent).path) != "sudo") return owner;
  return {parse_integer<unsigned>(std::string_view(*sudo_user).substr(kSudoUser.size())).value_or(uid),
          job_from_environment(read_process_words(*parent, "environ"))};
}

}  // namespace

// Rules and surveys take turns, so that a storm of execs cannot keep a run from its settings.
void ProcSurveyor::apply_rules(std::vector<CensusRow> processes, Rules rules,
                               Then<std::vector<RuledProcess>> then) {
  constexpr std::int64_t kRulesTurn = JobTag::kAgent - 1;
  auto apply = [processes = std::move(processes), rules = std::move(rules)] {
    std::vector<RuledProcess> ruled;
    ruled.reserve(processes.size());
    for (const CensusRow& row : processes)
      ruled.push_back({row, rule_on_process(row.pid, row.uid, *rules), read_arguments(row.pid)});
    return ruled;
  };
  if (!executor_.submit({JobLane::discovery, kRulesTurn}, std::move(apply), std::move(then)))
    spdlog::warn("too many programs are starting to match rules");
}

void ProcSurveyor::survey(int pid, unsigned uid, Rules rules, Then<std::optional<ProcessSurvey>> then) {
  executor_.submit(
      {JobLane::discovery, uid},
      [pid, uid, rules = std::move(rules)] { return survey_process(pid, uid, *rules); }, std::move(then));
}

void ProcSurveyor::identify_job(int pid, unsigned uid, Then<JobOwner> then) {
  executor_.submit(
      {JobLane::discovery, uid}, [pid, uid] { return owner_of_command(pid, uid); }, std::move(then));
}

std::uint64_t ProcSurveyor::boot_clock_ns() const {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return Nanos(std::chrono::seconds(now.tv_sec) + Nanos(now.tv_nsec)).count();
}

}  // namespace leakwatch
