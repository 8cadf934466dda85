// Leaves one of each kind of thing, beside tidy twins, and is then killed in its last test.
#include "marks.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#define TWENTY_TIMES for (int i = 0; i < 20; i++)

static void* wait_for_ever(void* unused) { return pause(), unused; }
static void* return_at_once(void* unused) { return unused; }

static int connected(int family, const void* address, socklen_t bytes) {
  const int client = socket(family, SOCK_STREAM, 0);
  if (connect(client, address, bytes)) abort();
  return client;
}

static int listening(int family, void* address, socklen_t bytes) {
  const int listener = socket(family, SOCK_STREAM, 0);
  if (bind(listener, address, bytes) || listen(listener, 64) || getsockname(listener, address, &bytes))
    abort();
  return listener;
}

static pid_t child_that_sleeps(int seconds) {
  const pid_t child = fork();
  if (child) return child;
  close_range(0, ~0U, 0);
  _exit(sleep(seconds));
}

int main(void) {
  struct sockaddr_in tcp = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_un local = {AF_UNIX, "service.sock"};
  unlink(local.sun_path);
  const int server = listening(AF_INET, &tcp, sizeof tcp);
  listening(AF_UNIX, &local, sizeof local);
  pthread_t thread;
  siginfo_t ended;
  char* fixture = NULL;

  TEST("fixture_set_up") fixture = take(120 * MIB);
  TEST("frees_fixture_and_keeps") munmap(fixture, 120 * MIB), take(110 * MIB);
  TEST("files") TWENTY_TIMES open("/etc/passwd", O_RDONLY);
  TEST("tidy_files") TWENTY_TIMES close(open("/etc/passwd", O_RDONLY));
  TEST("clients") TWENTY_TIMES connected(AF_INET, &tcp, sizeof tcp);
  TEST("accepts") TWENTY_TIMES accept(server, NULL, NULL);
  TEST("unix_clients") TWENTY_TIMES connected(AF_UNIX, &local, sizeof local);
  TEST("eventfds") TWENTY_TIMES eventfd(0, 0);
  TEST("threads") TWENTY_TIMES pthread_create(&thread, NULL, wait_for_ever, NULL);
  TEST("tidy_threads")
  TWENTY_TIMES pthread_create(&thread, NULL, return_at_once, NULL), pthread_join(thread, NULL);
  TEST("zombies") TWENTY_TIMES waitid(P_PID, child_that_sleeps(0), &ended, WEXITED | WNOWAIT);
  TEST("tidy_children") TWENTY_TIMES waitpid(child_that_sleeps(0), NULL, 0);
  TEST("killed") {
    TWENTY_TIMES open("/etc/group", O_RDONLY);
    (void)!system("kill -KILL $PPID");
  }
}
