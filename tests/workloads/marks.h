// What the small C suites share.
#pragma once
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB (1L << 20)

static inline void mark(const char* verb, const char* name) {
  char path[512];
  snprintf(path, sizeof path, "/dev/null/leakwatch/1/%s/%s", verb, name);
  (void)!access(path, F_OK);
}

static inline char* reserve(long bytes, int flags) {
  char* block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
  if (block == MAP_FAILED) abort();
  return block;
}

static inline char* take(long bytes) { return memset(reserve(bytes, MAP_PRIVATE), 1, bytes); }

// Runs the statement that follows as a test.
#define TEST(name) for (int once = (mark("begin", name), 1); once; once = (mark("end", name), 0))
