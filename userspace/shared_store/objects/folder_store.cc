#include "shared_store/objects/folder_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "kernel/files.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
constexpr std::ptrdiff_t kDeepestKey = 8;

// The part of a key up to and with its last slash.
std::string_view folders_in_key(std::string_view key) { return key.substr(0, key.rfind('/') + 1); }

// With a mode, those that are missing are made.
Result<Fd> open_folders(const Fd& top, std::string_view path, std::optional<mode_t> mode = {}) {
  Fd folder(openat(top.get(), ".", kFolderFlags));
  for (const std::string_view part : split(path, '/')) {
    const std::string name(part);
    if (name.starts_with('.')) return fail_errno("cannot open " + std::string(path), EINVAL);
    const bool is_new = mode && mkdirat(folder.get(), name.c_str(), *mode) == 0;
    const int refusal = mode && !is_new && errno != EEXIST ? errno : 0;
    Fd inner(openat(folder.get(), name.c_str(), kFolderFlags));
    if (!inner) return fail_errno("cannot open " + std::string(path), refusal ? refusal : errno);
    if (is_new) fchmod(inner.get(), *mode);
    folder = std::move(inner);
  }
  return folder;
}

// A draft's name begins with a dot, so neither a listing nor a SQL engine sees it.
Result<> write_object(const Fd& folder, const StoredObject& object, mode_t mode) {
  const std::string draft = "." + random_id(16) + ".part";
  const std::string name(base_name(object.key));
  const Fd file(openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) return fail_errno("cannot write " + object.key);
  fchmod(file.get(), mode);
  if (write_all(file.get(), object.body) && fdatasync(file.get()) == 0 &&
      renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()) == 0)
    return {};
  const int cause = errno;
  unlinkat(folder.get(), draft.c_str(), 0);
  return fail_errno("cannot write " + object.key, cause);
}

Result<std::string> read_object(const Fd& folder, const std::string& key, Bytes limit_bytes) {
  const Fd file(openat(folder.get(), std::string(base_name(key)).c_str(),
                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return fail_errno("cannot read " + key);
  if (!S_ISREG(status.st_mode)) return fail(key + " is not a regular file");
  if (status.st_size > limit_bytes) return fail_errno("cannot read " + key, EFBIG);
  return read_all(file.get(), limit_bytes);
}

// A folder's name has a slash at its end, so that names sort as the keys below them do.
std::vector<std::string> sorted_names_in(const Fd& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(openat(folder.get(), ".", kFolderFlags)),
                                                    closedir);
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    int type = entry->d_type;
    struct stat status {};
    if (type == DT_UNKNOWN && fstatat(folder.get(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      type = IFTODT(status.st_mode);
    if (entry->d_name[0] != '.' && (type == DT_DIR || type == DT_REG))
      names.push_back(std::string(entry->d_name) + (type == DT_DIR ? "/" : ""));
  }
  std::ranges::sort(names);
  return names;
}

// It enters only the folders that the page takes keys from.
Result<> collect_keys(const Fd& top, const std::string& path, const KeyQuery& query, KeyPage& page) {
  const Result<Fd> folder = open_folders(top, path);
  if (!folder) return folder.error().code == ENOENT ? Result<>() : fail(folder.error());
  const std::string& after = std::max(query.after, query.continuation);
  for (const std::string& name : sorted_names_in(*folder)) {
    const std::string key = path + name;
    if (!key.starts_with(query.prefix)) continue;
    if (!name.ends_with('/')) {
      if (key > after) page.keys.push_back(key);
    } else if ((key > after || after.starts_with(key)) && std::ranges::count(key, '/') < kDeepestKey) {
      if (auto collected = collect_keys(top, key, query, page); !collected) return collected;
    }
    if (page.keys.size() >= query.page_size) break;
  }
  return {};
}

}  // namespace

Result<Fd> FolderStore::open_top() const {
  Fd top(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!top) return fail_errno("cannot open the folder");
  return top;
}

Result<> FolderStore::put(std::span<const StoredObject> objects) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) return fail_errno("cannot create the folder", error.value());
  const Result<Fd> top = open_top();
  struct stat status {};
  if (!top) return fail(top.error());
  fstat(top->get(), &status);
  for (const StoredObject& object : objects) {
    auto written =
        open_folders(*top, folders_in_key(object.key), status.st_mode & ALLPERMS)
            .and_then([&](const Fd& folder) {
              return write_object(folder, object, status.st_mode & (S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH));
            });
    if (!written) return written;
    if (on_progress_) on_progress_();
  }
  return {};
}

Result<std::vector<Result<std::string>>> FolderStore::get(std::span<const std::string> keys,
                                                          Bytes limit_bytes) {
  return open_top().map([&](const Fd& top) {
    std::vector<Result<std::string>> answers;
    for (const std::string& key : keys) {
      answers.push_back(open_folders(top, folders_in_key(key)).and_then([&](const Fd& folder) {
        return read_object(folder, key, limit_bytes);
      }));
    }
    return answers;
  });
}

Result<KeyPage> FolderStore::list(const KeyQuery& query) {
  KeyPage page;
  return open_top()
      .and_then([&](const Fd& top) {
        return collect_keys(top, std::string(folders_in_key(query.prefix)), query, page);
      })
      .map([&] {
        if (!page.keys.empty() && page.keys.size() >= query.page_size) page.continuation = page.keys.back();
        return std::move(page);
      });
}

}  // namespace leakwatch
