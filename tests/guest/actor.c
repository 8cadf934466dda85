// Plays the steps on its command line, to stage memory trouble where Python would start too slowly.
//
//   actor title worker  begin test_a  grow 25 600  end test_a  sleep 5
//
//   begin NAME, end NAME   mark a test            title NAME       rename the process
//   grow MIB_PER_S MIB     take memory            free             give all of it back
//   open N                 open N descriptors     fork N           start N idle children
//   inotify N              make N instances       score N          set oom_score_adj
//   read FILE              read a file once       reread FILE      read it for ever
//   sleep SECONDS          wait                   touch FILE       make a file, as a signal to the test
//   await FILE             wait for a file        watch FILE       write down when 1% of RAM has been swapped
//   scramble               make memory random     pageout          send all of it to swap
//   spill FILE             grow in that file from now on
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, PAGE = 4096, MAX_BLOCKS = 8192 };

static char* blocks[MAX_BLOCKS];
static int block_count;
static int spill_file = -1;

static double seconds_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void mark(const char* verb, const char* name) {
  char path[512];
  snprintf(path, sizeof path, "/dev/null/leakwatch/1/%s/%s", verb, name);
  access(path, F_OK);
}

static void take_a_block(void) {
  static char zeros[MIB];
  if (spill_file >= 0) {
    if (write(spill_file, zeros, MIB) != MIB) exit(1);
    return;
  }
  char* block = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) exit(1);
  for (int at = 0; at < MIB; at += PAGE) block[at] = 1;  // a page of zeros would not be written to swap
  blocks[block_count++] = block;
}

static void give_back(void) {
  while (block_count > 0) munmap(blocks[--block_count], MIB);
  if (spill_file >= 0 && ftruncate(spill_file, 0) != 0) exit(1);
}

static void scramble(void) {
  for (int block = 0; block < block_count; block++) arc4random_buf(blocks[block], MIB);
}

static void page_out(void) {
  for (int block = 0; block < block_count; block++) madvise(blocks[block], MIB, MADV_PAGEOUT);
}

static void grow(double mib_per_second, int mib) {
  const double start = seconds_on(CLOCK_MONOTONIC);
  for (int taken = 1; taken <= mib && block_count < MAX_BLOCKS; taken++) {
    take_a_block();
    const double early = start + taken / mib_per_second - seconds_on(CLOCK_MONOTONIC);
    if (early > 0) usleep((useconds_t)(early * 1e6));
  }
}

static void read_file(const char* path) {
  static char buffer[MIB];
  const int file = open(path, O_RDONLY);
  if (file < 0) exit(1);
  while (read(file, buffer, sizeof buffer) > 0) {
  }
  close(file);
}

static void write_file(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  if (!file || fputs(text, file) < 0 || fclose(file) != 0) exit(1);
}

static long pages_swapped_out(void) {
  static char text[16384];
  const int file = open("/proc/vmstat", O_RDONLY);
  for (ssize_t size = 0, got; (got = read(file, text + size, sizeof text - 1 - size)) > 0;)
    text[size += got] = 0;
  close(file);
  return atol(strstr(text, "pswpout ") + strlen("pswpout "));
}

static void watch_swap(const char* path) {
  mlockall(MCL_CURRENT | MCL_FUTURE);
  const long sustained = pages_swapped_out() + sysconf(_SC_PHYS_PAGES) / 100;
  while (pages_swapped_out() < sustained) usleep(50000);
  char time[32];
  snprintf(time, sizeof time, "%.3f\n", seconds_on(CLOCK_REALTIME));
  write_file(path, time);
}

static void start_idle_child(void) {
  if (fork() != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pause();
  _exit(0);
}

// Returns the number of words that the step took.
static int play(char** words) {
  const char* step = words[0];
  const char* word = words[1];
#define IS(name) (strcmp(step, name) == 0)
  if (IS("free")) return give_back(), 1;
  if (IS("scramble")) return scramble(), 1;
  if (IS("pageout")) return page_out(), 1;
  if (word && IS("grow") && words[2]) return grow(atof(word), atoi(words[2])), 3;
  if (!word) exit(2);
  const int count = atoi(word);
  // clang-format off
  if (IS("begin") || IS("end")) mark(step, word);
  else if (IS("title")) prctl(PR_SET_NAME, word);
  else if (IS("score")) write_file("/proc/self/oom_score_adj", word);
  else if (IS("open")) for (int i = 0; i < count; i++) open("/dev/zero", O_RDONLY);
  else if (IS("fork")) for (int i = 0; i < count; i++) start_idle_child();
  else if (IS("inotify")) for (int i = 0; i < count; i++) inotify_init();
  else if (IS("read")) read_file(word);
  else if (IS("reread")) for (;;) read_file(word);
  else if (IS("sleep")) usleep((useconds_t)(atof(word) * 1e6));
  else if (IS("touch")) write_file(word, "");
  else if (IS("spill")) spill_file = open(word, O_WRONLY | O_CREAT | O_APPEND, 0644);
  else if (IS("await")) while (access(word, F_OK) != 0) usleep(20000);
  else if (IS("watch")) watch_swap(word);
  else exit(2);
  // clang-format on
  return 2;
}

int main(int argc, char** argv) {
  for (int at = 1; at < argc;) at += play(argv + at);
}
