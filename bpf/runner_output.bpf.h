// Takes a snapshot when a process prints a line that may announce a test. The agent lists the phrases
// to look for, and decides what a line means.
#pragma once

#include "boundaries.bpf.h"

// The last line of a write is searched this far back: enough for a phrase and the longest name.
enum { MAX_LINE_SEARCHED = 1100, STANDARD_OUTPUT = 1, STANDARD_ERROR = 2 };

// Set by the agent.
struct lw_phrases phrases;
__u32 overheard[LW_MAX_OVERHEARD];  // by run: a process that is printing its stacks, all of which is wanted

static __always_inline bool is_phrase(__u64 window) {
  if (!phrases.first_bytes[window & 0xff]) return false;
  for (int i = 0; i < LW_MAX_PHRASES && phrases.words[i]; i++) {
    if (window == phrases.words[i]) return true;
  }
  return false;
}

struct line_search {
  struct thread_scratch* scratch;
  __u64 window;  // the eight bytes from the one in hand
  __u32 last;
  bool found;
};

static long search_backwards(__u32 distance, struct line_search* search) {
  const __u8 byte = search->scratch->boundary.text[(search->last - distance) % LW_MAX_TEXT];
  search->window = search->window << 8 | byte;
  search->found = is_phrase(search->window);
  return search->found || (byte == '\n' && distance > 0);
}

// A runner flushes after its line, so the line ends the write, after whatever a test left in the buffer.
// Looking no further keeps the cost of a write from growing with its size.
// Returns how much of the text is in scratch->boundary, or 0 if it is of no interest.
VERIFIED_ONCE __u32 match_output(__u64 text, __u64 written) {
  struct watched_process* process = find_process(current_tgid());
  if (!process) return 0;
  const bool wanted = overheard[process->run % LW_MAX_OVERHEARD] == process->pid;
  struct thread_scratch* scratch = wanted || written >= sizeof(__u64) ? make_scratch() : NULL;
  __u64 bytes = written;
  barrier_var(bytes);
  if (bytes > LW_MAX_TEXT) bytes = LW_MAX_TEXT;
  if (!scratch || bpf_probe_read_user(scratch->boundary.text, bytes, (void*)text)) return 0;

  const __u64 opening = *(__u64*)scratch->boundary.text;
  struct line_search search = {.scratch = scratch, .last = bytes - 1, .found = wanted || is_phrase(opening)};
  if (!search.found && scratch->boundary.text[search.last % LW_MAX_TEXT] == '\n')
    bpf_loop(bytes < MAX_LINE_SEARCHED ? bytes : MAX_LINE_SEARCHED, search_backwards, &search, 0);
  if (!search.found) return 0;
  if (opening == phrases.opens_test_threads) process->has_test_threads = true;
  return bytes;
}

static __always_inline void after_write(__u32 fd, __u64 text, long written) {
  if ((fd != STANDARD_OUTPUT && fd != STANDARD_ERROR) || written <= 0) return;
  const __u32 bytes = match_output(text, written);
  if (bytes) report_boundary(bpf_get_current_task(), LW_CHANNEL_OUTPUT, bytes);
}
