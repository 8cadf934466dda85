#pragma once

#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "bpf/stack_records.h"
#include "model/event.h"
#include "symbolize/live/mapped_files.h"
#include "symbolize/sampled/sampled_stack.h"

namespace leakwatch {

// Follows what code each watched process has, and turns the stacks that the probes copy into
// origins. It does no I/O.
class OriginBook {
 public:
  // Puts the origin on an event that has one, and follows forks, execs and exits.
  void annotate(Event& event);

  // Each returns the mapping as it is known from now on.
  MappedCode add_mapping(const lw_code_mapped& record, std::string path);
  MappedCode add_mapping(RunKey run, int pid, const ListedMapping& listed);

  void add_python_code(const lw_python_code& record);
  void add_stack(const lw_stack& record, std::string_view native);

  // The mappings of processes that run tests that origins have come to need, each with its pid.
  std::vector<std::pair<int, MappedCode>> take_needed() { return std::exchange(needed_, {}); }

  void forget_run(RunKey run);

 private:
  using FileKey = std::tuple<std::string, std::uint64_t, std::uint64_t, std::uint32_t, std::uint32_t>;

  struct Waiting {
    OriginRef origin;
    Nanos age{};  // when the probes sent it
  };

  struct Image {
    RunKey run = 0;
    bool runs_tests = false;
    CodeMap code;
    std::unordered_map<std::uint64_t, std::shared_ptr<const PythonCode>> python_codes;
    Bytes python_code_bytes = 0;
    std::unordered_map<std::uint64_t, std::weak_ptr<const Origin>> origins;  // by fingerprint
    std::size_t prune_at = 0;
    std::set<Address> code_asked_for;
    std::map<std::pair<int, int>, Waiting> waiting;  // for their events, by tid and descriptor
  };

  Image& image_of(RunKey run, int pid);
  std::shared_ptr<CodeFile> file_for(const FileKey& key);
  OriginRef intern(Image& image, SampledStack origin);
  Waiting take_waiting(Image& image, const Event& event, int fd);

  std::unordered_map<int, Image> images_;  // by pid
  std::map<FileKey, std::weak_ptr<CodeFile>> files_;
  std::size_t prune_files_at_ = 0;
  OriginId last_id_ = 0;
  std::vector<std::pair<int, MappedCode>> needed_;
};

}  // namespace leakwatch
