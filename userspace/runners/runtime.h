#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/event.h"

namespace leakwatch {

// What a language's runtime does by itself, so that no test is blamed for it.
struct Runtime {
  std::string_view name;
  std::vector<std::string_view> programs;  // globs, as are the titles below
  bool is_interpreter = false;
  bool has_collector = false;                        // what it holds may be garbage
  std::vector<std::string_view> own_threads;         // the titles of its workers
  bool reuses_threads = false;                       // an ended thread lingers, and is renamed for the next
  std::vector<std::string_view> heap_limit_phrases;  // its last words when its heap is full
  int stack_signal = 0;                              // makes it print its stacks

  bool owns_thread(std::string_view title) const;
};

std::span<const Runtime> known_runtimes();

// A program that matches none is native. Its runner, where one is known, tells even under another name.
const Runtime& runtime_of(const Program& program, std::string_view runner = {});

}  // namespace leakwatch
