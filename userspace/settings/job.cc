#include "settings/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/container_id.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxFieldLength = 512;
constexpr std::size_t kPodUidLength = 36;

// Each field is templates joined by '|', of which the first whose {VARIABLES} are all set counts.
struct CiSystem {
  std::string_view system, sign, id, name, url, repository, branch, commit, workspace;
};

// This table is the allow-list. GitLab's CI_REPOSITORY_URL is left out because it holds a token.
constexpr std::array kCiSystems{
    CiSystem{"github", "{GITHUB_ACTIONS}",
             // The legs of a matrix differ only in the runner's tracking id.
             "{GITHUB_RUN_ID}/{GITHUB_RUN_ATTEMPT}/{GITHUB_JOB}/{RUNNER_NAME}/{RUNNER_TRACKING_ID}|"
             "{GITHUB_RUN_ID}/{GITHUB_RUN_ATTEMPT}/{GITHUB_JOB}/{RUNNER_NAME}|"
             "{GITHUB_RUN_ID}/{GITHUB_RUN_ATTEMPT}/{GITHUB_JOB}/{RUNNER_TRACKING_ID}|"
             "{GITHUB_RUN_ID}/{GITHUB_RUN_ATTEMPT}/{GITHUB_JOB}|{GITHUB_RUN_ID}",
             "{GITHUB_JOB}", "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}",
             "{GITHUB_REPOSITORY}", "{GITHUB_HEAD_REF}|{GITHUB_REF_NAME}", "{GITHUB_SHA}",
             "{GITHUB_WORKSPACE}"},
    CiSystem{"gitlab", "{GITLAB_CI}", "{CI_JOB_ID}", "{CI_JOB_NAME}", "{CI_JOB_URL}", "{CI_PROJECT_PATH}",
             "{CI_COMMIT_REF_NAME}", "{CI_COMMIT_SHA}", "{CI_PROJECT_DIR}"},
    CiSystem{"buildkite", "{BUILDKITE}", "{BUILDKITE_JOB_ID}", "{BUILDKITE_LABEL}",
             "{BUILDKITE_BUILD_URL}#{BUILDKITE_JOB_ID}|{BUILDKITE_BUILD_URL}", "{BUILDKITE_REPO}",
             "{BUILDKITE_BRANCH}", "{BUILDKITE_COMMIT}", "{BUILDKITE_BUILD_CHECKOUT_PATH}"},
    CiSystem{"circleci", "{CIRCLECI}",
             "{CIRCLE_WORKFLOW_JOB_ID}/{CIRCLE_NODE_INDEX}|{CIRCLE_WORKFLOW_JOB_ID}", "{CIRCLE_JOB}",
             "{CIRCLE_BUILD_URL}", "{CIRCLE_REPOSITORY_URL}", "{CIRCLE_BRANCH}", "{CIRCLE_SHA1}"},
    CiSystem{"azure", "{TF_BUILD}", "{BUILD_BUILDID}/{SYSTEM_JOBID}|{BUILD_BUILDID}",
             "{SYSTEM_JOBDISPLAYNAME}",
             "{SYSTEM_TEAMFOUNDATIONSERVERURI}{SYSTEM_TEAMPROJECTID}/_build/results?buildId={BUILD_BUILDID}",
             "{BUILD_REPOSITORY_URI}", "{BUILD_SOURCEBRANCH}", "{BUILD_SOURCEVERSION}",
             "{BUILD_REPOSITORY_LOCALPATH}"},
    CiSystem{"teamcity", "{TEAMCITY_VERSION}",
             "{TEAMCITY_PROJECT_NAME}/{TEAMCITY_BUILDCONF_NAME}/{BUILD_NUMBER}", "{TEAMCITY_BUILDCONF_NAME}",
             "{BUILD_URL}", "", "", "{BUILD_VCS_NUMBER}"},
    CiSystem{"jenkins", "{JENKINS_URL}|{JENKINS_HOME}", "{BUILD_TAG}|{JOB_NAME}/{BUILD_NUMBER}", "{JOB_NAME}",
             "{BUILD_URL}", "{GIT_URL}", "{GIT_BRANCH}", "{GIT_COMMIT}", "{WORKSPACE}"},
};

std::string_view variable(std::span<const std::string> environment, std::string_view name) {
  for (const std::string_view entry : environment) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
      return entry.substr(name.size() + 1);
    }
  }
  return {};
}

// Empty if a variable is missing.
std::string fill_template(std::string_view form, std::span<const std::string> environment) {
  std::string text;
  for (std::size_t open = form.find('{'); open != std::string_view::npos; open = form.find('{')) {
    const std::size_t close = form.find('}');
    const std::string_view value = variable(environment, form.substr(open + 1, close - open - 1));
    if (value.empty()) return {};
    text.append(form.substr(0, open)).append(value);
    form.remove_prefix(close + 1);
  }
  return text.append(form);
}

std::string job_field(std::string_view forms, std::span<const std::string> environment) {
  for (const std::string_view form : split(forms, '|')) {
    const std::string text = fill_template(form, environment);
    if (!text.empty()) return shorten(repair_utf8(mask_secrets(text)), kMaxFieldLength);
  }
  return {};
}

std::string plain_branch(std::string branch, std::string_view system) {
  const std::string_view prefix = system == "jenkins" ? "origin/" : "refs/heads/";
  if (branch.starts_with(prefix)) branch.erase(0, prefix.size());
  return branch;
}

// A fork's branch may well be called main. GitHub runs `issue_comment` and `workflow_run` on the default
// branch, and their usual purpose is to check out a pull request.
bool is_for_pull_request(std::span<const std::string> environment) {
  const auto value = [&](std::string_view name) { return variable(environment, name); };
  const std::string_view event = value("GITHUB_EVENT_NAME");
  if (event.starts_with("pull_request") || event == "merge_group" || event == "issue_comment" ||
      event == "workflow_run" || value("GITHUB_REF").starts_with("refs/pull/") ||
      value("CI_PIPELINE_SOURCE").ends_with("_request_event") || value("BUILD_REASON") == "PullRequest")
    return true;
  constexpr std::array kSigns{"GITHUB_HEAD_REF",
                              "GITHUB_BASE_REF",
                              "CI_MERGE_REQUEST_IID",
                              "CI_MERGE_REQUEST_ID",
                              "CI_EXTERNAL_PULL_REQUEST_IID",
                              "BUILDKITE_PULL_REQUEST",
                              "CIRCLE_PR_NUMBER",
                              "CIRCLE_PULL_REQUEST",
                              "SYSTEM_PULLREQUEST_PULLREQUESTID",
                              "CHANGE_ID",
                              "ghprbPullId",
                              "GERRIT_CHANGE_NUMBER"};
  return std::ranges::any_of(
      kSigns, [&](const char* sign) { return !value(sign).empty() && value(sign) != "false"; });
}

std::string shard_of_job(std::span<const std::string> environment) {
  struct Numbering {
    std::string_view index, total;
    int first;
  };
  constexpr std::array kNumberings{Numbering{"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},
                                   Numbering{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0},
                                   Numbering{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0},
                                   Numbering{"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1}};
  for (const Numbering& numbering : kNumberings) {
    const auto index = parse_integer<std::uint16_t>(variable(environment, numbering.index));
    const auto total = parse_integer<std::uint16_t>(variable(environment, numbering.total));
    if (index && total > 1) return fmt::format("{}/{}", *index + 1 - numbering.first, *total);
  }
  return {};
}

bool made_of(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

// The start of its id, or for LXC its name.
std::string container_in(std::string_view group) {
  constexpr std::string_view kLxc = "lxc.payload.";
  if (group.starts_with(kLxc)) return shorten(repair_utf8(group.substr(kLxc.size())), kMaxFieldLength);
  return std::string(container_id_in(group).substr(0, kShortContainerId));
}

// "podUID", or "kubepods-burstable-podUID.slice" with underscores in the UID.
std::string pod_in(std::string_view group) {
  const std::size_t start = group.rfind("pod");
  if (start == std::string_view::npos) return {};
  std::string uid(group.substr(start + 3, kPodUidLength));
  std::ranges::replace(uid, '_', '-');
  return uid.size() == kPodUidLength && uid[8] == '-' && made_of(uid, "0123456789abcdef-") ? uid : "";
}

}  // namespace

Job job_from_environment(std::span<const std::string> environment) {
  const auto field = [&](std::string_view forms) { return job_field(forms, environment); };
  const std::string chosen_name = field("{LEAKWATCH_JOB_NAME}");
  for (const CiSystem& ci : kCiSystems) {
    if (field(ci.sign).empty()) continue;
    return {.system = std::string(ci.system),
            .id = field(ci.id),
            .name = chosen_name.empty() ? field(ci.name) : chosen_name,
            .url = field(ci.url),
            .repository = field(ci.repository),
            .branch = plain_branch(field(ci.branch), ci.system),
            .commit = field(ci.commit),
            .workspace = field(ci.workspace),
            .shard = shard_of_job(environment),
            .pull_request = is_for_pull_request(environment)};
  }
  return {.name = chosen_name};
}

Job with_container(Job job, std::string_view cgroups) {
  for (const std::string_view line : split(cgroups, '\n')) {
    for (const std::string_view group : split(line, '/')) {  // the innermost wins
      if (std::string container = container_in(group); !container.empty()) job.container = container;
      if (std::string pod = pod_in(group); !pod.empty()) job.pod = pod;
    }
  }
  return job;
}

}  // namespace leakwatch
