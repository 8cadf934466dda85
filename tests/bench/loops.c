// loops NAME COUNT [OPEN]: repeats one operation, as a test, with OPEN descriptors held, and prints
// the nanoseconds that each took. `wait` forks COUNT - 1 children, and all wait for stdin to end.
#include "marks.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

static void system_call(long n) { syscall(SYS_getppid, n); }
static void open_and_close(long n) { close(open("/dev/null", O_RDONLY, n)); }
static void boundary(long n) { mark(n % 2 ? "end" : "begin", "tick"); }
static void leak_handle(long n) { (void)!open("/dev/null", O_RDONLY, n); }

static void page_fault(long n) {
  enum { PAGES = 4096, PAGE_BYTES = 4096 };
  static char* block;
  if (n % PAGES == 0) {
    if (block) munmap(block, PAGES * PAGE_BYTES);
    madvise(block = reserve(PAGES * PAGE_BYTES, MAP_PRIVATE), PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
  }
  block[n % PAGES * PAGE_BYTES] = 1;
}

static void fork_and_exec(long n) {
  (void)n;
  if (fork() == 0) _exit(execl("/bin/true", "true", NULL));
  wait(NULL);
}

// Paced as a fast real suite is: an unpaced loop is a flood, which the agent may drop.
static void test(long n) {
  char name[96];
  snprintf(name, sizeof name, "tests/test_module_%ld.py::test_behaves_well[%ld]", n / 100, n % 100);
  TEST(name) for (int i = 0; i < 100; i++) system_call(n);
}

static void leaky_test(long n) {
  char name[96];
  snprintf(name, sizeof name, "tests/test_module_%ld.py::test_forgets[%ld]", n / 100, n % 100);
  TEST(name) {
    leak_handle(n);
    for (int i = 0; i < 100; i++) system_call(n);
  }
}

static void wait_for_input(long n) {
  static int is_child;
  if (n > 0 && !is_child) is_child = fork() == 0;
}

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*once)(long);
  } loops[] = {{"call", system_call},   {"open", open_and_close},   {"boundary", boundary},
               {"handle", leak_handle}, {"fault", page_fault},      {"fork", fork_and_exec},
               {"test", test},          {"leaky-test", leaky_test}, {"wait", wait_for_input}};
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  for (int open = 3; argc > 3 && open < atoi(argv[3]); open++) leak_handle(open);

  for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
    if (strcmp(argv[1], loops[i].name) != 0) continue;
    const long count = atol(argv[2]);
    TEST("loop") {
      const double start = now_ns();
      for (long n = 0; n < count; n++) loops[i].once(n);
      printf("%.1f\n", (now_ns() - start) / count);
      fflush(stdout);
      while (loops[i].once == wait_for_input && getchar() != EOF) continue;
    }
    return 0;
  }
  return 2;
}
