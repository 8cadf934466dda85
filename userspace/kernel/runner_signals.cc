// Probes: the tables by which they know a runner's signals.
#include <cstring>

#include "bpf/records.h"
#include "kernel/probes.h"
#include "model/paths.h"
#include "probes.skel.h"

namespace leakwatch {
namespace {

__u64 first_word_of(std::string_view text) {
  __u64 word = 0;
  if (!text.empty()) std::memcpy(&word, text.data(), std::min(text.size(), sizeof word));
  return word;
}

}  // namespace

Result<> Probes::listen_for(const RunnerSignals& signals) {
  if (signals.phrases.size() > LW_MAX_PHRASES || signals.variables.size() > LW_MAX_WANTED_VARIABLES)
    return fail("the runners have more signals than the probes have room for");
  lw_phrases& phrases = skeleton_->bss->phrases;
  for (std::size_t i = 0; i < signals.phrases.size(); ++i) {
    phrases.words[i] = first_word_of(signals.phrases[i]);
    phrases.first_bytes[phrases.words[i] & 0xff] = 1;
  }
  phrases.opens_test_threads = first_word_of(signals.opens_test_threads);
  for (std::size_t i = 0; i < signals.variables.size(); ++i)
    skeleton_->bss->wanted_variables[i] = first_word_of(signals.variables[i]);
  skeleton_->bss->wanted_variables[signals.variables.size()] = first_word_of(kTemporaryFolderVariable);
  return {};
}

void Probes::capture_output(RunKey run, int pid) { skeleton_->bss->overheard[run % LW_MAX_OVERHEARD] = pid; }

}  // namespace leakwatch
