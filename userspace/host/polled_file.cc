#include "host/polled_file.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace leakwatch {
namespace {

constexpr std::size_t kFirstBufferBytes = 512;
constexpr std::size_t kMaxPolledBytes = 16 << 20;
constexpr std::int64_t kAsGoodAsUnlimited = std::int64_t{1} << 46;

}  // namespace

PolledFile::PolledFile(const std::string& path) : fd_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

std::string_view PolledFile::read() {
  std::size_t size = 0;
  while (fd_ && size < kMaxPolledBytes) {
    if (size == buffer_.size()) buffer_.resize(std::max(kFirstBufferBytes, 2 * size));
    const ssize_t got =
        ::pread(fd_.get(), buffer_.data() + size, buffer_.size() - size, static_cast<off_t>(size));
    if (got < 0) return {};
    if (got == 0) break;
    size += static_cast<std::size_t>(got);
  }
  return {buffer_.data(), size};
}

std::optional<std::int64_t> PolledFile::read_number() { return leading_number(read()); }

void read_fields(std::string_view text, std::initializer_list<WantedField> fields) {
  std::size_t missing = fields.size();
  while (!text.empty() && missing > 0) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    for (const auto& [key, value] : fields) {
      if (line.size() <= key.size() || (line[key.size()] != ' ' && line[key.size()] != ':')) continue;
      if (!line.starts_with(key)) continue;
      *value = leading_number(line.substr(key.size() + 1)).value_or(*value);
      --missing;
      break;
    }
  }
}

std::optional<std::int64_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  std::int64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return std::clamp<std::int64_t>(value, 0, kAsGoodAsUnlimited);
}

std::optional<std::int64_t> stalled_microseconds(std::string_view pressure) {
  constexpr std::string_view kTotal = "total=";
  const std::size_t at = pressure.find(kTotal);
  return at == std::string_view::npos ? std::nullopt : leading_number(pressure.substr(at + kTotal.size()));
}

}  // namespace leakwatch
