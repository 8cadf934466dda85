#include "cli/private_agent.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <vector>

#include "cli/output.h"
#include "codec/json.h"
#include "judge/findings/gate.h"
#include "kernel/files.h"
#include "kernel/machine.h"
#include "kernel/spawn.h"
#include "shared_store/variables.h"
#include "store/store.h"

namespace leakwatch {
namespace {

constexpr int kPatienceForStoreMs = 10'000;

std::vector<std::string> private_agent_words(const std::string& socket_path, bool through_sudo) {
  std::error_code ignored;
  std::vector<std::string> words{std::filesystem::read_symlink("/proc/self/exe", ignored),
                                 "agent",
                                 "--private-socket",
                                 socket_path,
                                 "--private-store",
                                 std::filesystem::absolute(default_state_directory(), ignored)};
  if (through_sudo) {
    words.insert(words.begin(), {"sudo", "--"});
    words.insert(words.end(), {"--private-user", std::to_string(geteuid()), std::to_string(getegid())});
  }
  return words;
}

// The agent gets none of the suite's descriptors but stderr: a pipe that it held would stay open.
Result<int> spawn_and_wait(std::vector<std::string> words, int input, int output) {
  return spawn({.words = std::move(words), .input = input, .output = output}).map([](pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return shell_status(status);
  });
}

// sudo drops the environment, and anyone can read a command line. So they go by the agent's input. Without a
// store of the job's own, the credentials may still be for the one in the host's settings.
Result<Fd> job_variables_as_input(const std::optional<StoreLocation>& shared_store, bool through_sudo) {
  StoreVariables variables = shared_store || through_sudo ? shared_store_variables() : StoreVariables();
  if (!shared_store && !variables.contains("AWS_ACCESS_KEY_ID")) return Fd();
  if (shared_store) variables[kSharedStoreVariable] = shared_store->spelled();
  return file_holding(dump(variables));
}

void redirect_to_null(int fd) {
  const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  dup2(null.get(), fd);
}

}  // namespace

Result<std::optional<PrivateAgent>> PrivateAgent::start(const std::vector<std::string>& flags,
                                                        bool through_sudo,
                                                        const std::optional<StoreLocation>& shared_store) {
  const Result<Fd> input = job_variables_as_input(shared_store, through_sudo);
  if (!input) return fail(input.error());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  Fd output(ends[0]);
  const std::string socket_path = "@leakwatch-" + random_id(32);
  auto words = private_agent_words(socket_path, through_sudo);
  words.insert(words.end(), flags.begin(), flags.end());
  if (*input) words.emplace_back("--private-variables");
  const auto status =
      spawn_and_wait(std::move(words), *input ? input->get() : Spawn::kNull, Fd(ends[1]).get());
  if (!status) return fail(status.error());
  if (*status == kStatusCannotWatch) return std::nullopt;
  if (*status != 0 && through_sudo)
    return fail("sudo did not start the agent", "check that `sudo true` works here");
  if (*status != 0)
    return fail("the agent ended with status " + std::to_string(*status), "try `leakwatch doctor`");
  return PrivateAgent(socket_path, std::move(output));
}

PrivateAgent::~PrivateAgent() {
  pollfd closed{output_.get(), 0};
  if (!output_ || poll(&closed, 1, kPatienceForStoreMs) <= 0) return;
  if (const std::string notice = read_all(output_.get(), 16 * kKiB).value_or(""); !notice.empty())
    print_notice(notice);
}

Result<> adopt_job_variables() {
  const auto variables = read_all(STDIN_FILENO, kMiB).and_then(decode_text<StoreVariables>);
  redirect_to_null(STDIN_FILENO);
  if (!variables) return fail("the agent's input did not reach it");  // the reason would quote them
  adopt_shared_store_variables(*variables);
  return {};
}

Detachment Detachment::begin() {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child != 0) {
    close(ends[1]);
    _exit(child > 0 && read_all(ends[0], kKiB).value_or("") == "ready" ? 0 : kStatusCannotWatch);
  }
  close(ends[0]);
  setsid();
  Detachment detachment;
  detachment.ready_ = ends[1];
  detachment.detached_ = true;
  return detachment;
}

void Detachment::report_ready() {
  if (!detached_) return;
  redirect_to_null(STDERR_FILENO);
  (void)!chdir("/");
  (void)write_all(Fd(ready_).get(), "ready");
}

void Detachment::report_store_closed(const std::string& notice) const {
  if (!detached_) return;
  (void)write_all(STDOUT_FILENO, notice);
  redirect_to_null(STDOUT_FILENO);
}

}  // namespace leakwatch
