// Prints a row of memory figures every INTERVAL_MS, for the forecast's replay tests.
//
//   trace_recorder INTERVAL_MS [CGROUP_DIRECTORY]
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

struct column {
  const char* name;
  const char* file;  // a relative one is the cgroup's
  const char* key;   // the figure is the sum of the numbers that follow it
  long divisor;
};

static const struct column columns[] = {
    {"total", "/proc/meminfo", "MemTotal:", 1},
    {"free", "/proc/meminfo", "MemFree:", 1},
    {"avail", "/proc/meminfo", "MemAvailable:", 1},
    {"active_file", "/proc/meminfo", "Active(file):", 1},
    {"inactive_file", "/proc/meminfo", "Inactive(file):", 1},
    {"anon", "/proc/meminfo", "AnonPages:", 1},
    {"shmem", "/proc/meminfo", "Shmem:", 1},
    {"mapped", "/proc/meminfo", "\nMapped:", 1},
    {"pswpout", "/proc/vmstat", "pswpout ", 1},
    {"pswpin", "/proc/vmstat", "pswpin ", 1},
    {"refault_file", "/proc/vmstat", "workingset_refault_file ", 1},
    {"psi_some_ms", "/proc/pressure/memory", NULL, 1000},
    {"wm_high_pages", "/proc/zoneinfo", " high ", 1},
    {"cg_current", "memory.current", "\n", 1024},
    {"cg_max", "memory.max", "\n", 1024},
    {"cg_anon", "memory.stat", "\nanon ", 1024},
    {"cg_active_file", "memory.stat", "\nactive_file ", 1024},
    {"cg_inactive_file", "memory.stat", "\ninactive_file ", 1024},
};

// The text starts with a newline, so that a key can match the start of any line.
static const char* text_of(const char* path) {
  static char text[1 << 16] = "\n";
  static const char* cached;
  if (cached && strcmp(cached, path) == 0) return text;
  cached = path;
  const int file = open(path, O_RDONLY);
  ssize_t size = 1;
  for (ssize_t got; (got = read(file, text + size, sizeof text - 1 - size)) > 0;) size += got;
  text[size] = 0;
  close(file);
  return text;
}

static long figure(const struct column* column) {
  const char* text = text_of(column->file);
  if (!column->key) return atol(strstr(text, "total=") + strlen("total=")) / column->divisor;
  long sum = 0;
  while ((text = strstr(text, column->key))) sum += atol(text += strlen(column->key));
  return sum / column->divisor;
}

int main(int argc, char** argv) {
  if (argc < 2 || (argc > 2 && chdir(argv[2]) != 0)) return 2;
  mlockall(MCL_CURRENT | MCL_FUTURE);
  const size_t count = sizeof columns / sizeof *columns;
  printf("ms");
  for (size_t i = 0; i < count; i++) printf(",%s", columns[i].name);
  for (;; usleep(atoi(argv[1]) * 1000)) {
    puts("");
    fflush(stdout);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%ld", now.tv_sec * 1000 + now.tv_nsec / 1000000);
    for (size_t i = 0; i < count; i++) printf(",%ld", figure(&columns[i]));
  }
}
