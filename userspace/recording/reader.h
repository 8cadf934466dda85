#pragma once

#include <memory>
#include <unordered_map>

#include "model/fd.h"
#include "model/source.h"

struct gzFile_s;

namespace leakwatch {

// The events of a recording, as a source. The file is untrusted. It may be a pipe, and may have been
// unpacked.
class RecordingReader : public EventSource {
 public:
  // An error says what the file is instead, as in "is empty".
  static Result<RecordingReader> open(Fd file);

  // Hands over all of its events, or those before the first fault.
  void drain(const Sink& sink) override;

  // These tell how the reading went.
  const Result<>& outcome() const { return outcome_; }
  bool is_complete() const { return is_complete_; }
  std::int64_t unknown_events() const { return unknown_events_; }

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
  };

  explicit RecordingReader(gzFile_s* file) : file_(file) {}

  // Absent at the end. A line that is cut off does not count.
  Result<std::optional<std::string>> next_line(Bytes limit_bytes);
  Result<> take_line(const std::string& line, const Sink& sink);
  void share_origins(Event& event);

  std::unique_ptr<gzFile_s, Closer> file_;
  std::string buffer_;
  std::size_t taken_bytes_ = 0;  // of the buffer
  std::int64_t lines_ = 0;
  std::unordered_map<OriginId, OriginRef> origins_;
  Result<> outcome_;
  bool is_complete_ = false;
  std::int64_t unknown_events_ = 0;
};

}  // namespace leakwatch
