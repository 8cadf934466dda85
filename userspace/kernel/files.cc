#include "kernel/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>

#include "model/fd.h"

namespace leakwatch {
namespace {

// A link is written through, and so is anything but a plain file.
bool must_write_in_place(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

std::string folder_of(const std::string& path) {
  const std::filesystem::path parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

Result<> replace_file(const std::string& path, std::string_view content) {
  const std::string draft = fmt::format("{}/.leakwatch-{}.part", folder_of(path), getpid());
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return fail_errno("open");
  Result<> written = write_all(file.get(), content);
  if (written && rename(draft.c_str(), path.c_str()) != 0) written = fail_errno("rename");
  if (!written) unlink(draft.c_str());
  return written;
}

Result<> overwrite_file(const std::string& path, std::string_view content) {
  // Opening /dev/stdout anew would truncate a log that the stream is redirected to.
  if (path == "/dev/stdout") return write_all(STDOUT_FILENO, content);
  if (path == "/dev/stderr") return write_all(STDERR_FILENO, content);
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return fail_errno("open");
  return write_all(file.get(), content);
}

}  // namespace

Result<std::string> read_all(int fd, Bytes limit_bytes) {
  std::string content;
  std::array<char, 16 * kKiB> block;
  while (true) {
    const ssize_t bytes = read(fd, block.data(), block.size());
    if (bytes == 0) return content;
    if (bytes < 0 && errno != EINTR) return fail_errno("read");
    if (bytes > 0) content.append(block.data(), bytes);
    if (std::ssize(content) > limit_bytes) return fail_errno("read", EFBIG);
  }
}

Result<std::string> read_file(const std::string& path, Bytes limit_bytes) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  auto content = file ? read_all(file.get(), limit_bytes) : fail_errno("open");
  if (content) return content;
  if (content.error().code == EFBIG)
    return fail(fmt::format("{} is over {}", path, format_size(limit_bytes)));
  return fail_errno("cannot read " + path, content.error().code);
}

Result<> write_all(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t bytes = write(fd, content.data(), content.size());
    if (bytes < 0 && errno != EINTR) return fail_errno("cannot write");
    if (bytes > 0) content.remove_prefix(bytes);
  }
  return {};
}

Result<> write_file(const std::string& path, std::string_view content) {
  const Result<> written =
      must_write_in_place(path) ? overwrite_file(path, content) : replace_file(path, content);
  if (!written) return fail_errno("cannot write " + path, written.error().code);
  return {};
}

Result<> check_writable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return fail_errno("cannot write " + path, EISDIR);
  const bool in_place = must_write_in_place(path) && std::filesystem::exists(path, ignored);
  if (access((in_place ? path : folder_of(path)).c_str(), W_OK) != 0)
    return fail_errno("cannot write " + path);
  return {};
}

}  // namespace leakwatch
