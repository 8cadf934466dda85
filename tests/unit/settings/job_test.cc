#include "settings/job.h"

#include <doctest/doctest.h>

namespace leakwatch {

using Words = std::vector<std::string>;

TEST_CASE("a job is known by its system's variables") {
  const Job job = job_from_environment(
      Words{"GITHUB_ACTIONS=true", "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT=2", "GITHUB_JOB=unit",
            "GITHUB_SERVER_URL=https://git.example", "GITHUB_REPOSITORY_OWNER=acme",
            "GITHUB_REPOSITORY=acme/shop", "GITHUB_HEAD_REF=", "GITHUB_REF_NAME=main", "GITHUB_SHA=abc123"});
  CHECK(std::tie(job.system, job.id, job.name, job.url, job.repository, job.branch, job.commit) ==
        std::tuple("github", "7/2/unit", "unit", "https://git.example/acme/shop/actions/runs/7", "acme/shop",
                   "main", "abc123"));
  CHECK(job_from_environment(Words{"BUILD_URL=https://ci.example", "CI=true"}).url.empty());
  CHECK(job_from_environment(Words{"TF_BUILD=True", "BUILD_SOURCEBRANCH=refs/heads/a/b"}).branch == "a/b");
}

TEST_CASE("a pull request is known in every system") {
  for (const Words& variables :
       {Words{"GITHUB_ACTIONS=true", "GITHUB_HEAD_REF=main"},
        Words{"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request_target"},
        Words{"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=workflow_run"},
        Words{"GITLAB_CI=true", "CI_MERGE_REQUEST_IID=4"},
        Words{"BUILDKITE=true", "BUILDKITE_PULL_REQUEST=4"}, Words{"CIRCLECI=true", "CIRCLE_PR_NUMBER=4"},
        Words{"TF_BUILD=True", "BUILD_REASON=PullRequest"}, Words{"JENKINS_URL=x", "CHANGE_ID=4"}})
    CHECK(job_from_environment(variables).pull_request == true);
  for (const Words& variables : {Words{"GITHUB_ACTIONS=true", "GITHUB_HEAD_REF=", "GITHUB_EVENT_NAME=push"},
                                 Words{"BUILDKITE=true", "BUILDKITE_PULL_REQUEST=false"}})
    CHECK(job_from_environment(variables).pull_request == false);
}

TEST_CASE("shards count from 1, and a job can be given a name") {
  CHECK(job_from_environment(Words{"GITLAB_CI=true", "CI_NODE_INDEX=2", "CI_NODE_TOTAL=4"}).shard == "2/4");
  CHECK(job_from_environment(Words{"CIRCLECI=true", "CIRCLE_NODE_INDEX=0", "CIRCLE_NODE_TOTAL=4"}).shard ==
        "1/4");
  CHECK(job_from_environment(Words{"CIRCLECI=true", "CIRCLE_NODE_INDEX=0", "CIRCLE_NODE_TOTAL=1"})
            .shard.empty());
  CHECK(job_from_environment(Words{"GITHUB_ACTIONS=true", "GITHUB_JOB=unit", "LEAKWATCH_JOB_NAME=unit 3.12"})
            .name == "unit 3.12");
}

TEST_CASE("a job's URLs lose their credentials") {
  const Job job = job_from_environment(
      Words{"JENKINS_URL=x", "GIT_URL=https://bot:hunter2@git.example/shop.git", "GIT_BRANCH=origin/main"});
  CHECK(job.repository == "https://***@git.example/shop.git");
  CHECK(job.branch == "main");
}

TEST_CASE("containers and pods are read from cgroup paths") {
  const std::string id = "0123456789ab" + std::string(52, 'c');
  const std::string uid = "1b4e28ba-2fa1-11d2-883f-0016d3cca427";
  const std::string pod_and_id = uid + "/" + id;
  for (const auto& [path, container, pod] : std::vector<std::array<std::string, 3>>{
           {"0::/system.slice/docker-" + id + ".scope\n", "0123456789ab", ""},
           {"5:cpu:/\n4:memory:/docker/" + id + "\n", "0123456789ab", ""},
           {"0::/kubepods/burstable/pod" + pod_and_id, "0123456789ab", uid},
           {"0::/kubepods.slice/kubepods-pod1b4e28ba_2fa1_11d2_883f_0016d3cca427.slice/cri-containerd-" + id +
                ".scope",
            "0123456789ab", uid},
           {"0::/lxc.payload.runner1/init.scope", "runner1", ""},
           {"0::/user.slice/podcast.service", "", ""}}) {
    const Job job = with_container({}, path);
    CHECK(job.container == container);
    CHECK(job.pod == pod);
  }
}

TEST_CASE("secrets are masked") {
  for (const auto& [text, masked] : std::vector<std::pair<std::string, std::string>>{
           {"pytest --db postgres://app:p@ss@db/x -q", "pytest --db postgres://***@db/x -q"},
           {"get https://h/x?a=1&access_token=abc&b=2", "get https://h/x?a=1&access_token=***&b=2"},
           {"run --password abc --api-key=def x", "run --password *** --api-key=*** x"},
           {"sh -c AWS_SECRET_ACCESS_KEY='a b' make", "sh -c AWS_SECRET_ACCESS_KEY='***' make"},
           {"mvn -Ddb.password=a&b test", "mvn -Ddb.password=*** test"},
           {"curl -u bot:abc -H Authorization: Basic YWJj x",
            "curl -u bot:*** -H Authorization: Basic *** x"},
           {R"(post {"token": "a b"})", R"(post {"token": "***"})"},
           {"login ghp_" + std::string(36, 'a'), "login ***"},
           {"https://hooks.slack.com/services/T/B/x", "https://hooks.slack.com/***"}}) {
    CHECK(mask_secrets(text) == masked);
  }
  CHECK(mask_secrets(Words{"x", "--token", "a b", "PASSWORD=c d", "-u", "me:e", "f"}) ==
        Words{"x", "--token", "***", "PASSWORD=***", "-u", "me:***", "f"});
}

TEST_CASE("what only looks like a secret is kept") {
  for (const std::string text : {"python -u tests/test_token.py::test_password -k token and secret",
                                 "jest --passWithNoTests src", "run --tokenizer=bert --monkey=1 --no-auth x",
                                 "git clone ssh://git@host/a git@host:b", "PWD=/src make"}) {
    CHECK(mask_secrets(text) == text);
  }
}

}  // namespace leakwatch
