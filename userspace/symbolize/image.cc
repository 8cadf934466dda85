#include "symbolize/image.h"

#include <unistd.h>

namespace leakwatch {

Memory memory_of_file(int fd) {
  return [fd](Address address, std::span<char> buffer) {
    return pread(fd, buffer.data(), buffer.size(), static_cast<off_t>(address)) == std::ssize(buffer);
  };
}

Memory memory_of_copy(Address start, std::string_view bytes) {
  return [start, bytes](Address address, std::span<char> buffer) {
    if (address < start || address - start > bytes.size()) return false;
    return bytes.copy(buffer.data(), buffer.size(), address - start) == buffer.size();
  };
}

}  // namespace leakwatch
