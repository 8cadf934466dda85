#include "shared_store/spool.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "codec/json.h"
#include "kernel/files.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr double kLongestClaimSeconds = 600;  // after which the pid may be another process's

// MICROSECONDS_PID_NAME
struct SpoolFile {
  std::string path;
  double written_at = 0;
  int pid = 0;
  std::string name;
  Bytes bytes = 0;
};

std::vector<SpoolFile> spool_files_in(const std::string& folder) {
  std::vector<SpoolFile> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const auto parts = split(name, '_');
    if (parts.size() != 3) continue;
    const auto time = parse_integer<std::int64_t>(parts[0]);
    const auto pid = parse_integer<int>(parts[1]);
    struct stat status {};
    if (time && pid > 0 && lstat(entry->path().c_str(), &status) == 0 && S_ISREG(status.st_mode))
      files.push_back(
          {entry->path(), static_cast<double>(*time) / 1e6, *pid, std::string(parts[2]), status.st_size});
  }
  std::ranges::sort(files, {}, &SpoolFile::written_at);
  return files;
}

// A line of JSON with the keys and sizes, and then the bodies.
std::string spooled_form(const Upload& upload) {
  Json header{{"format", 1}, {"name", upload.name}, {"contents", Json::array()}, {"entries", Json::array()}};
  std::string bodies;
  for (const auto& [list, objects] :
       {std::pair("contents", &upload.contents), std::pair("entries", &upload.entries)}) {
    for (const StoredObject& object : *objects) {
      header[list].push_back({{"key", object.key}, {"bytes", object.body.size()}});
      bodies += object.body;
    }
  }
  return dump(header) + '\n' + bodies;
}

Result<Upload> parse_spooled(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const auto header = parse_json(line);
  if (!header) return fail(header.error());
  try {
    Upload upload{header->at("name")};
    std::size_t place = line.size() + 1;
    for (const auto& [list, objects] :
         {std::pair("contents", &upload.contents), std::pair("entries", &upload.entries)}) {
      for (const Json& object : header->at(list)) {
        const auto bytes = object.at("bytes").get<std::size_t>();
        objects->push_back({object.at("key"), std::string(text.substr(place, bytes))});
        if (objects->back().body.size() != bytes) return fail("it is cut short");
        place += bytes;
      }
    }
    return upload;
  } catch (const std::exception& error) {
    return fail(reason_of(error));
  }
}

}  // namespace

Result<Spool::Added> Spool::add(const Upload& upload) {
  const std::string text = spooled_form(upload);
  if (std::ssize(text) > limits_.bytes) return fail("it is larger than the spool");
  const std::lock_guard lock(adding_);
  std::error_code ignored;
  if (std::filesystem::create_directories(folder_, ignored)) chmod(folder_.c_str(), 0700);
  std::vector<SpoolFile> others = spool_files_in(folder_);
  Added added{fmt::format("{}/{:.0f}_{}_{}", folder_, unix_now() * 1e6, getpid(), upload.name)};
  if (const auto written = write_file(added.path, text); !written) return fail(written.error());

  std::erase_if(others, [&](const SpoolFile& file) {
    return file.name == upload.name && unlink(file.path.c_str()) == 0;
  });
  std::ranges::stable_partition(others, [](const SpoolFile& file) { return file.name.starts_with("run-"); });
  Bytes bytes = std::ssize(text);
  for (const SpoolFile& file : others) bytes += file.bytes;
  for (const SpoolFile& file : others) {
    if (bytes <= limits_.bytes && others.size() - added.dropped.size() < limits_.uploads) break;
    unlink(file.path.c_str());
    bytes -= file.bytes;
    added.dropped.push_back(file.path);
  }
  return added;
}

std::vector<std::string> Spool::abandoned() const {
  std::vector<std::string> paths;
  for (SpoolFile& file : spool_files_in(folder_)) {
    if (file.pid == getpid() || has_ended(file.pid) || unix_now() - file.written_at > kLongestClaimSeconds)
      paths.push_back(std::move(file.path));
  }
  return paths;
}

Result<Upload> Spool::load(const std::string& path) { return read_file(path, kGiB).and_then(parse_spooled); }

}  // namespace leakwatch
