#include "host/shared_memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <map>
#include <memory>

#include "host/file_tree.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kStatBlockBytes = 512;
constexpr Bytes kGone = -1;

using ById = std::map<std::uint64_t, SharedMemory*>;

void measure_files(Fd opened, const std::string& folder, const ById& files) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(opened.get()), closedir);
  if (!listing) return;
  const int fd = opened.release();
  while (const dirent* entry = readdir(listing.get())) {
    const auto file = files.find(entry->d_ino);
    struct stat status {};
    if (file == files.end() || fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    file->second->path = folder + repair_utf8(entry->d_name);
    file->second->bytes = status.st_blocks * kStatBlockBytes;
  }
}

void measure_segments(const ById& segments) {
  enum Column { id = 1, creator = 4, resident = 14, swapped = 15 };
  std::ifstream table("/proc/sysvipc/shm");
  for (std::string line; std::getline(table, line);) {
    const auto columns = split(line, ' ');
    const auto number = [&](std::size_t column) {
      return parse_integer<Bytes>(columns[column]).value_or(-1);
    };
    const auto segment = columns.size() > swapped ? segments.find(number(id)) : segments.end();
    // A process that only asked for an existing segment did not leave it.
    if (segment != segments.end() && segment->second->pid == number(creator)) {
      segment->second->bytes = number(resident) + number(swapped);
    }
  }
}

}  // namespace

std::vector<SharedMemory> measure_shared_memory(std::vector<SharedMemory> objects,
                                                std::span<const int> roots) {
  ById segments;
  std::map<std::pair<std::string, std::uint32_t>, ById> folders;
  for (SharedMemory& object : objects) {
    object.bytes = kGone;
    const std::string folder = object.path.substr(0, object.path.rfind('/') + 1);
    (object.path.empty() ? segments : folders[{folder, object.device}]).emplace(object.id, &object);
  }
  if (!segments.empty()) measure_segments(segments);
  for (const auto& [place, files] : folders) {
    for (const int root : roots) {
      Fd opened = open_folder_below(root, place.first);
      const auto status = opened ? status_in(opened.get(), "") : std::nullopt;
      if (!status || status->device != place.second) continue;
      measure_files(std::move(opened), place.first, files);
      break;
    }
  }
  std::erase_if(objects, [](const SharedMemory& object) { return object.bytes == kGone; });
  return objects;
}

}  // namespace leakwatch
