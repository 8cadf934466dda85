// Reads how much of glibc's malloc heap is in use, as mallinfo2 would, but from outside: a preloaded library
// would reach every process of the job, and some refuse one. glibc exports none of these structures, so each
// is believed only where it agrees with the kernel's own record of the heap.
#pragma once

#include "architecture.bpf.h"
#include "ring.bpf.h"

// Offsets in struct malloc_state and struct malloc_chunk, from glibc 2.27 to 2.42.
enum {
  ARENA_FAST_BINS = 16,
  ARENA_TOP = 96,
  ARENA_BINS = 112,
  ARENA_NEXT = 2160,
  ARENA_SYSTEM_BYTES = 2184,
  ARENA_BYTES = 2200,
  CHUNK_LINKS = 16,
  CHUNK_FLAGS = 7,
  FAST_BINS = 10,
  SORTED_BINS = 127,
  SAFE_LINK_SHIFT = 12,
};

enum {
  MAX_TLS_WORDS = 8192,
  MAX_PARAMETER_WORDS = 1024,  // how far from the main arena malloc's other figures are looked for
  MAX_HEAP_SEARCHES = 3,
  MAX_OPTION_BYTES = 128,
  MAX_HEAP_STEPS = 1 << 19,   // one for each free chunk; some tens of milliseconds
  FEW_CHUNKS = 1024,          // so many are counted even when the time is spent
  HEAP_TIME_SHARE = 50,       // readings take at most this part of a process's time
  HEAP_MOVE_BYTES = 8 << 20,  // unless its memory has moved by this much
};

#define HEAP_TIME_BURST_NS (100000000ULL * HEAP_TIME_SHARE)
#define SANITIZER_ADDRESS_BYTES (8ULL << 40)  // only shadow memory takes so much address space

// Every free chunk is in one list of one arena.
struct heap_walk {
  __u64 arena, chunk, previous;
  __u64 pool_bytes, free_bytes;
  __u32 bin;  // the fast bins come first
  __u32 state;
  __u32 chunks_left;
  bool skips_bins;
};

struct malloc_watch {
  __u64 exec_id;
  __u64 main_arena, parameters;
  __u64 paid_ns;       // until when it has spent its share of time
  __s64 memory_bytes;  // at the last reading
  __s32 test_threads;
  __u32 searches;
  __u32 busy;
  bool has_adapter;  // which sends readings of its own
  struct heap_walk walk;
};

// By the process's main thread.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct malloc_watch);
} malloc_watches SEC(".maps");

struct arena_search {
  __u64 from;
  __u64 heap_start, heap_end;
  __u64 found;
};

// The main thread has a pointer to the main arena among its thread-local variables, which lie beside its
// thread pointer. That arena's top chunk ends at the program break.
static long find_main_arena(__u32 index, struct arena_search* search) {
  __u64 arena = 0;
  const __u64 variable = search->from + TLS_DIRECTION * (index + 1L) * sizeof arena;
  if (bpf_probe_read_user(&arena, sizeof arena, (void*)variable)) return 1;
  const __u64 top = arena && arena % sizeof arena == 0 ? user_word(arena + ARENA_TOP) : 0;
  if (top < search->heap_start || top >= search->heap_end) return 0;
  const __u64 end = top + (user_word(top + sizeof top) & ~(__u64)CHUNK_FLAGS);
  const __u64 system_bytes = user_word(arena + ARENA_SYSTEM_BYTES);
  if (end != search->heap_end || system_bytes == 0 || system_bytes > end - search->heap_start) return 0;
  search->found = arena;
  return 1;
}

// The end of struct malloc_par, which counts the chunks that have mappings of their own.
struct malloc_parameters {
  __u64 mapped_bytes, most_mapped_bytes, heap_start, cache_bins;
};

static long find_parameters(__u32 index, struct arena_search* search) {
  const __u64 distance = index / 2 * sizeof(__u64);
  const __u64 address = index % 2 ? search->from + ARENA_BYTES + distance : search->from - distance;
  struct malloc_parameters found;
  if (bpf_probe_read_user(&found, sizeof found, (void*)address)) return 0;
  if (found.heap_start < search->heap_start || found.heap_start >= search->heap_end) return 0;
  if ((found.mapped_bytes | found.most_mapped_bytes) % 4096 || found.mapped_bytes > found.most_mapped_bytes)
    return 0;
  if (found.cache_bins == 0 || found.cache_bins > 128) return 0;
  search->found = address;
  return 1;
}

static __always_inline void find_malloc_heap(struct task_struct* task, struct malloc_watch* heap) {
  struct arena_search search = {thread_pointer_of(BPF_CORE_READ(task, group_leader)),
                                BPF_CORE_READ(task, mm, start_brk), BPF_CORE_READ(task, mm, brk)};
  if (search.heap_start == search.heap_end || heap->searches >= MAX_HEAP_SEARCHES) return;
  heap->searches++;
  bpf_loop(MAX_TLS_WORDS, find_main_arena, &search, 0);
  if (!search.found) return;
  search.from = search.found;
  search.found = 0;
  bpf_loop(2 * MAX_PARAMETER_WORDS, find_parameters, &search, 0);
  if (!search.found) return;
  heap->parameters = search.found;
  heap->main_arena = search.from;
}

static __always_inline __u64 bin_head(struct heap_walk* walk) {
  return walk->arena + ARENA_BINS + (walk->bin - FAST_BINS) * 2 * sizeof(__u64) - CHUNK_LINKS;
}

static __always_inline void enter_bin(struct heap_walk* walk) {
  const bool is_fast = walk->bin < FAST_BINS;
  walk->previous = is_fast ? 0 : bin_head(walk);
  walk->chunk = user_word(is_fast ? walk->arena + ARENA_FAST_BINS + walk->bin * sizeof(__u64)
                                  : walk->previous + CHUNK_LINKS);
  if (walk->chunk == walk->previous) walk->chunk = 0;
}

static __always_inline void enter_arena(struct heap_walk* walk, __u64 arena) {
  walk->arena = arena;
  walk->bin = walk->skips_bins ? FAST_BINS + SORTED_BINS - 1 : 0;
  walk->chunk = 0;
  if (!walk->skips_bins) enter_bin(walk);
  walk->pool_bytes += user_word(arena + ARENA_SYSTEM_BYTES);
  walk->free_bytes += user_word(user_word(arena + ARENA_TOP) + sizeof(__u64)) & ~(__u64)CHUNK_FLAGS;
}

// Returns false where the list makes no sense: another thread is changing it, or it is swapped out.
static __always_inline bool count_chunk(struct heap_walk* walk) {
  struct {
    __u64 size, next, previous;
  } chunk;
  if (bpf_probe_read_user(&chunk, sizeof chunk, (void*)walk->chunk + sizeof(__u64))) return false;
  const __u64 bytes = chunk.size & ~(__u64)CHUNK_FLAGS;
  walk->free_bytes += bytes;
  if (walk->bin >= FAST_BINS) {
    if (chunk.previous != walk->previous) return false;
    walk->previous = walk->chunk;
    walk->chunk = chunk.next == bin_head(walk) ? 0 : chunk.next;
    return true;
  }
  // From glibc 2.32 a fast bin's links are masked with their own address.
  const __u64 expected_bytes = (walk->bin + 2) * 16;
  const __u64 unmasked = chunk.next ^ (walk->chunk + CHUNK_LINKS) >> SAFE_LINK_SHIFT;
  const bool is_masked =
      !unmasked || (user_word(unmasked + sizeof(__u64)) & ~(__u64)CHUNK_FLAGS) == expected_bytes;
  walk->chunk = is_masked ? unmasked : chunk.next;
  return bytes == expected_bytes;
}

static long step_through_heap(__u32 round, struct malloc_watch** state) {
  struct heap_walk* walk = &(*state)->walk;
  if (walk->chunk) {
    if (walk->chunks_left-- > 0 && count_chunk(walk)) return 0;
    walk->state = LW_HEAP_SKIPPED;
    return 1;
  }
  if (++walk->bin < FAST_BINS + SORTED_BINS) {
    enter_bin(walk);
    return 0;
  }
  const __u64 next = user_word(walk->arena + ARENA_NEXT);
  if (next && next != (*state)->main_arena) {
    enter_arena(walk, next);
    return 0;
  }
  walk->state = next ? LW_HEAP_READ : LW_HEAP_SKIPPED;
  return 1;
}

static __always_inline void walk_heap(struct malloc_watch* heap, __u32 most_chunks) {
  heap->walk = (struct heap_walk){
      .state = LW_HEAP_PARTLY_READ, .chunks_left = most_chunks, .skips_bins = !most_chunks};
  enter_arena(&heap->walk, heap->main_arena);
  bpf_loop(MAX_HEAP_STEPS, step_through_heap, &heap, 0);
}

static __always_inline void read_malloc_heap(struct malloc_watch* heap, __s64 memory_bytes, bool is_needed,
                                             struct lw_malloc_heap* reading) {
  struct task_struct* task = (void*)bpf_get_current_task();
  if (!heap->main_arena) find_malloc_heap(task, heap);
  if (!heap->main_arena) {
    const bool has_shadow = BPF_CORE_READ(task, mm, total_vm) << page_shift > SANITIZER_ADDRESS_BYTES;
    reading->state = has_shadow ? LW_HEAP_SANITIZED : heap->searches ? LW_HEAP_NOT_FOUND : LW_HEAP_EMPTY;
    return;
  }

  const __u64 began_ns = bpf_ktime_get_ns();
  const __s64 moved = memory_bytes - heap->memory_bytes;
  const bool is_due = is_needed || heap->paid_ns <= began_ns + HEAP_TIME_BURST_NS ||
                      moved >= HEAP_MOVE_BYTES || moved <= -HEAP_MOVE_BYTES;
  __u64 mapped_bytes = 0;
  walk_heap(heap, 0);
  if (heap->walk.state != LW_HEAP_READ ||
      bpf_probe_read_user(&mapped_bytes, sizeof mapped_bytes, (void*)heap->parameters)) {
    return;
  }
  reading->pool_bytes = heap->walk.pool_bytes + mapped_bytes;
  reading->state = LW_HEAP_SKIPPED;

  const __u32 most_chunks = is_due ? MAX_HEAP_STEPS : FEW_CHUNKS;
  walk_heap(heap, most_chunks);
  const __u64 free_bytes = heap->walk.free_bytes;
  // Another thread can move a chunk from a list that was counted to one that was not.
  if (heap->walk.state == LW_HEAP_READ && BPF_CORE_READ(task, signal, nr_threads) > 1)
    walk_heap(heap, most_chunks);
  if (heap->walk.free_bytes == free_bytes && free_bytes <= reading->pool_bytes) {
    reading->state = heap->walk.state;
    reading->live_bytes = reading->pool_bytes - free_bytes;
  }
  if (!is_due) return;
  heap->memory_bytes = memory_bytes;
  heap->paid_ns = (heap->paid_ns > began_ns ? heap->paid_ns : began_ns) +
                  (bpf_ktime_get_ns() - began_ns) * HEAP_TIME_SHARE;
}

struct heap_option_search {
  struct thread_scratch* scratch;
  bool found;
};

// The search starts past the marker's version, "1/".
static long find_heap_option(__u32 index, struct heap_option_search* search) {
  const char* text = search->scratch->boundary.text + 2 + index % MAX_OPTION_BYTES;
  search->found = bpf_strncmp(text, 6, ",heap=") == 0;
  return search->found || *text == '/' || *text == '\0';
}

// Adds a reading to the boundary that the current thread is about to send for its own process.
VERIFIED_ONCE int add_malloc_heap(__u32 channel) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct watched_process* process = find_process(task->tgid);
  struct heap_option_search search = {own_scratch()};
  if (!process || !search.scratch || process->has_pytest_adapter || channel == LW_CHANNEL_PYTEST_ENV)
    return 0;
  struct malloc_watch* heap =
      bpf_task_storage_get(&malloc_watches, task->group_leader, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!heap) return 0;
  if (heap->exec_id != task->self_exec_id) {
    __builtin_memset(heap, 0, sizeof *heap);
    heap->exec_id = task->self_exec_id;
  }

  if (channel == LW_CHANNEL_MARKER && !heap->has_adapter) {
    bpf_loop(MAX_OPTION_BYTES, find_heap_option, &search, 0);
    heap->has_adapter = search.found;
  }
  // While tests run side by side, the heap holds what they are in the middle of.
  __s32 other_tests = heap->test_threads;
  if (channel == LW_CHANNEL_THREAD_NAMED) other_tests = __sync_fetch_and_add(&heap->test_threads, 1);
  if (channel == LW_CHANNEL_THREAD_ENDING) other_tests = __sync_fetch_and_add(&heap->test_threads, -1) - 1;
  if (heap->has_adapter || other_tests > 0 || !task->mm || __sync_lock_test_and_set(&heap->busy, 1)) return 0;

  const bool opens_or_closes_tests = process->has_test_threads && channel == LW_CHANNEL_OUTPUT;
  read_malloc_heap(heap, process->levels.memory_bytes, opens_or_closes_tests,
                   &search.scratch->boundary.malloc_heap);
  __sync_lock_test_and_set(&heap->busy, 0);
  return 0;
}
