// storm forks|handles|threads|markers|shadows COUNT: one test that does that many times what a suite does
// once. It then prints a line, and ends with stdin.
#include "marks.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void fork_one(long n) {
  if (!fork()) _exit(0);
  while (n % 50 == 49 && wait(NULL) > 0) continue;
}

static void open_one(long n) {
  if (dup(0) < n) exit(1);
}

static void* stay(void* unused) { return pause(), unused; }

static void start_thread(long n) {
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small), pthread_attr_setstacksize(&small, 64 << 10);
  if (pthread_create(&thread, &small, stay, (void*)n)) exit(1);
}

static void mark_one(long n) { TEST(n % 2 ? "tick" : "tock") continue; }

// A process that runs a test, with its few descriptors as far apart as those of 12,800. It ends with stdin.
static void spread_descriptors(long n) {
  int ready[2];
  if (pipe(ready)) exit(1);
  if (!fork()) {
    TEST("spreads") for (int fd = 64; fd < 12800; fd += 64) dup2(0, fd);
    close(ready[1]);
    _exit(read(0, &n, 1) < 0);
  }
  close(ready[1]), (void)!read(ready[0], &n, 1), close(ready[0]);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*once)(long);
  } storms[] = {{"forks", fork_one},
                {"handles", open_one},
                {"threads", start_thread},
                {"markers", mark_one},
                {"shadows", spread_descriptors}};
  const long count = argc == 3 ? atol(argv[2]) : 0;
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  for (size_t i = 0; count && i < sizeof storms / sizeof *storms; i++) {
    if (strcmp(argv[1], storms[i].name) != 0) continue;
    TEST("storm") for (long n = 0; n < count; n++) storms[i].once(n);
    puts("blown"), fflush(stdout);
    return getchar() != EOF;
  }
  return 2;
}
