#include "basic/numbered_folder.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>

#include "model/text.h"

namespace leakwatch {

NumberedFolder::NumberedFolder(const std::string& path)
    : folder_(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

std::optional<std::vector<int>> NumberedFolder::list() const {
  if (lseek(fd(), 0, SEEK_SET) != 0) return std::nullopt;
  std::vector<int> numbers;
  alignas(dirent64) std::array<char, 16384> entries;
  while (const ssize_t size = getdents64(fd(), entries.data(), entries.size())) {
    if (size < 0) return std::nullopt;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      if (const auto number = parse_integer<int>(entry->d_name)) numbers.push_back(*number);
      at += entry->d_reclen;
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace leakwatch
