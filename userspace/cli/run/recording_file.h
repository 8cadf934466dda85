#pragma once

#include "model/fd.h"
#include "model/result.h"

namespace leakwatch {

// The file of `run --record`. It is written as the run goes on, so a crash leaves what there was.
class RecordingFile {
 public:
  static Result<RecordingFile> create(const std::string& path);

  void append(const std::string& piece);
  // Fails if it could not be written, or if its end never came.
  Result<> check_complete() const;

 private:
  RecordingFile(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Fd file_;
  Result<> written_;
  bool has_end_ = false;
};

}  // namespace leakwatch
