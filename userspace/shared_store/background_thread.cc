#include "shared_store/background_thread.h"

#include <pthread.h>

#include <csignal>

namespace leakwatch {
namespace {

constexpr Nanos kPatienceForThread = 500ms;

}  // namespace

BackgroundThread::BackgroundThread(const char* name, std::function<void(const std::stop_token&)> work) {
  std::packaged_task<void(std::stop_token)> task(std::move(work));
  ended_ = task.get_future();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::jthread(std::move(task));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_setname_np(thread_.native_handle(), name);
}

BackgroundThread::~BackgroundThread() {
  thread_.request_stop();
  if (!wait_for(kPatienceForThread)) thread_.detach();
}

}  // namespace leakwatch
