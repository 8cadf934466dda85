#include "render/json_input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

namespace leakwatch {
namespace {

auto too_large(Bytes limit_bytes) { return fail(fmt::format("is larger than {}", format_size(limit_bytes))); }

}  // namespace

JsonInput::JsonInput(std::string_view text) { take(text); }

JsonInput::JsonInput(const std::string& path, Bytes limit_bytes)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), limit_bytes_(limit_bytes) {
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) outcome_ = fail_errno("cannot be opened");
  if (status.st_size > limit_bytes) outcome_ = too_large(limit_bytes);
}

std::string_view JsonInput::opening() {
  sgetc();
  return {gptr(), egptr()};
}

bool JsonInput::ends_before(std::size_t place) {
  return static_cast<Bytes>(place) > content_bytes_ && underflow() == traits_type::eof();
}

JsonInput::int_type JsonInput::underflow() {
  std::size_t filled = 0;
  while (file_ && outcome_ && filled < block_.size()) {
    const ssize_t length = ::read(file_.get(), &block_[filled], block_.size() - filled);
    if (length == 0) file_.reset();
    if (length < 0 && errno != EINTR) outcome_ = fail_errno("cannot be read");
    if (length > 0) filled += length;
  }
  take({block_.data(), filled});
  if (file_ && bytes_read_ > limit_bytes_) outcome_ = too_large(limit_bytes_);
  return filled > 0 ? traits_type::to_int_type(block_[0]) : traits_type::eof();
}

void JsonInput::take(std::string_view block) {
  char* start = const_cast<char*>(block.data());  // a streambuf's area for reading is never written
  setg(start, start, start + block.size());
  if (const auto last = block.find_last_not_of(" \t\r\n"); last != std::string_view::npos)
    content_bytes_ = bytes_read_ + static_cast<Bytes>(last) + 1;
  bytes_read_ += std::ssize(block);
}

}  // namespace leakwatch
