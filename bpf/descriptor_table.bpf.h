// Reads the kernel's bitmaps of open descriptors. It has a bit for each descriptor, and one for each full
// chunk of 64. Taking 64 chunks at a time, a large table that is mostly full or empty costs little more than
// a small one.
#pragma once

#include "ring.bpf.h"

enum { CHUNKS_PER_GROUP = 64, WORDS_PER_READ = 8 };

static __always_inline __u32 chunks_of(struct fdtable* table) {
  return BPF_CORE_READ(table, max_fds) / FDS_PER_CHUNK;
}

static __always_inline __u32 groups_of(struct fdtable* table) {
  return (chunks_of(table) + CHUNKS_PER_GROUP - 1) / CHUNKS_PER_GROUP;
}

// A mask with a bit for each of a group's chunks that is below `end`.
static __always_inline __u64 chunks_below(__u32 end, __u32 group) {
  const __s64 count = (__s64)end - (__s64)group * CHUNKS_PER_GROUP;
  return count <= 0 ? 0 : count >= CHUNKS_PER_GROUP ? ~0ull : (1ull << count) - 1;
}

static __always_inline __u32 take_lowest_bit(__u64* mask) {
  const __u64 lowest = *mask & -*mask;
  *mask ^= lowest;
  return __builtin_popcountll(lowest - 1) % 64;
}

static __always_inline __u64 full_chunks(struct fdtable* table, __u32 group) {
  return kernel_word(BPF_CORE_READ(table, full_fds_bits) + group);
}

// Those of a group that may have a descriptor open.
VERIFIED_ONCE __u64 used_chunks(__u64 table_address, __u32 group) {
  struct fdtable* table = (void*)table_address;
  const __u64 in_table = chunks_below(chunks_of(table), group);
  if (in_table != ~0ull) return in_table;  // a read past the bitmap's end could fail
  if (full_chunks(table, group) == ~0ull) return ~0ull;
  const __u64* bitmap = (__u64*)BPF_CORE_READ(table, open_fds) + group * CHUNKS_PER_GROUP;
  __u64 used = 0;
#pragma nounroll
  for (int first = 0; first < CHUNKS_PER_GROUP; first += WORDS_PER_READ) {
    __u64 words[WORDS_PER_READ];
    bpf_probe_read_kernel(words, sizeof words, bitmap + first);
    for (int i = 0; i < WORDS_PER_READ; i++) {
      __u64 negated = -words[i];
      barrier_var(negated);  // or the compiler makes a branch of it, and the verifier follows each
      used |= (words[i] | negated) >> 63 << (first + i);
    }
  }
  return used;
}

struct open_count {
  struct fdtable* table;
  const __u64* bitmap;  // of the group in hand
  __u64 chunks_left;
  __u64 open;
};

static long count_partial_chunk(__u32 round, struct open_count* count) {
  count->open += __builtin_popcountll(kernel_word(count->bitmap + take_lowest_bit(&count->chunks_left)));
  return 0;
}

static long count_group(__u32 group, struct open_count* count) {
  struct fdtable* table = count->table;
  const __u64 full = full_chunks(table, group);
  count->open += FDS_PER_CHUNK * __builtin_popcountll(full);
  count->bitmap = (__u64*)BPF_CORE_READ(table, open_fds) + group * CHUNKS_PER_GROUP;
  count->chunks_left = used_chunks((__u64)table, group) & ~full;
  bpf_loop(__builtin_popcountll(count->chunks_left), count_partial_chunk, count, 0);
  return 0;
}

VERIFIED_ONCE int count_open_files(__u64 task_address) {
  struct fdtable* table = BPF_CORE_READ((struct task_struct*)task_address, files, fdt);
  // An unknown starting value spares the verifier from counting along.
  struct open_count count = {.table = table, .open = task_address};
  bpf_loop(groups_of(table), count_group, &count, 0);
  return count.open - task_address;
}
