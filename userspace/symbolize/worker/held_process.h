#pragma once

#include <functional>

#include "model/stack.h"
#include "model/stack_dump.h"
#include "symbolize/live/held_threads.h"
#include "symbolize/live/mapped_files.h"

namespace leakwatch {

// A paused process. Holding it takes privileges and parses nothing; reading it is the reverse.
class HeldProcess {
 public:
  using Sink = std::function<void(Stack)>;

  HeldProcess(const ProcessDirectory& process, MappedFiles& files);

  void python_stacks(const Sink& sink) const;
  void native_stacks(const Sink& sink) const;

 private:
  Stack stack_of(const HeldThread* thread, const char* language, std::vector<Frame> frames,
                 std::string note) const;

  int pid_;
  std::vector<HeldThread> threads_;
  Fd memory_;
  std::vector<Mapping> mappings_;
};

}  // namespace leakwatch
