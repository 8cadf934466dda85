#include "cli/run/recording_file.h"

#include <fcntl.h>

#include "kernel/files.h"
#include "recording/writer.h"

namespace leakwatch {

Result<RecordingFile> RecordingFile::create(const std::string& path) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return fail_errno("cannot write " + path);
  RecordingFile recording(path, std::move(file));
  recording.append(recording_header());
  return recording.written_.map([&] { return std::move(recording); });
}

void RecordingFile::append(const std::string& piece) {
  if (!written_) return;
  if (const auto written = write_all(file_.get(), piece); !written)
    written_ = fail_errno("cannot write " + path_, written.error().code);
  static const std::string end = recording_end();
  has_end_ = piece.ends_with(end);
}

Result<> RecordingFile::check_complete() const {
  if (!written_ || has_end_) return written_;
  return fail(path_ + " is cut off: the agent went, or the run made events faster than they could be written",
              "`leakwatch replay` shows the part that it holds");
}

}  // namespace leakwatch
