#include "symbolize/worker/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "kernel/requirements.h"
#include "kernel/spawn.h"
#include "model/text.h"

namespace leakwatch {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

constexpr std::size_t kMaxAnswerBytes = 8 * kMiB;
constexpr auto kDeathLimit = 500ms;

struct WorkerProcess {
  Fd pidfd;
  Fd output;
};

Result<WorkerProcess> start_worker(const WorkerJob& job) {
  const auto input = file_holding(encode_job(job));
  int ends[2];
  if (!input || pipe2(ends, O_CLOEXEC) != 0) return fail_errno("cannot prepare the symbolizer's job");
  Fd output(ends[0]);
  const Fd its_output(ends[1]);
  const TracingHeir heir;
  const auto pid = spawn({.words = {"leakwatch", kWorkerCommand},
                          .path = "/proc/self/exe",
                          .environment = std::vector<std::string>(),
                          .input = input->get(),
                          .output = its_output.get(),
                          .errors = Spawn::kNull,
                          .inherited = descriptors_of(job),
                          .in_own_session = true});
  if (!pid) return fail_errno("cannot start the symbolizer", pid.error().code);
  return WorkerProcess{Fd(static_cast<int>(syscall(SYS_pidfd_open, *pid, 0))), std::move(output)};
}

bool readable_before(const Fd& fd, Deadline deadline) {
  for (pollfd watched{fd.get(), POLLIN};;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left <= 0ms) return false;
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
  }
}

// True if the output came to its end.
bool read_answers(const Fd& output, Deadline deadline, std::string& text) {
  char chunk[16 * kKiB];
  while (text.size() < kMaxAnswerBytes && readable_before(output, deadline)) {
    const ssize_t size = read(output.get(), chunk, sizeof chunk);
    if (size <= 0) return true;
    text.append(chunk, size);
  }
  return false;
}

// True if it had ended well. One that is stuck in the kernel is not waited for.
bool end_worker(const Fd& pidfd) {
  syscall(SYS_pidfd_send_signal, pidfd.get(), SIGKILL, nullptr, 0);
  readable_before(pidfd, std::chrono::steady_clock::now() + kDeathLimit);
  siginfo_t ending{};
  waitid(P_PIDFD, pidfd.get(), &ending, WEXITED | WNOHANG);
  return ending.si_status == 0;
}

}  // namespace

WorkerOutcome run_worker(WorkerJob job, Nanos limit) {
  const Deadline deadline = std::chrono::steady_clock::now() + limit;
  job.limit_seconds = to_seconds(limit);
  const auto worker = start_worker(job);
  if (!worker) return {.failure = worker.error().message};

  std::string text;
  const bool complete = read_answers(worker->output, deadline, text);
  WorkerOutcome outcome;
  if (!end_worker(worker->pidfd)) outcome.failure = "the symbolizer failed";
  if (!complete) outcome.failure = "the symbolizer took more than " + format_duration(job.limit_seconds);
  if (text.size() >= kMaxAnswerBytes)
    outcome.failure = "they are larger than " + format_size(kMaxAnswerBytes);
  for (const auto line : split(text, '\n')) {
    if (auto answer = decode_answer(line)) outcome.answers.push_back(std::move(*answer));
  }
  return outcome;
}

}  // namespace leakwatch
