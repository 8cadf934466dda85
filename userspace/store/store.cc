#include "store/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "model/fd.h"
#include "store/schema.h"

namespace leakwatch {
namespace {

constexpr const char* kOtherStore = "set LEAKWATCH_STATE_DIR to a folder that you can write";

Result<std::int64_t> known_version(Database& database) {
  return database.integer("PRAGMA user_version").and_then([](std::int64_t version) -> Result<std::int64_t> {
    if (version >= 0 && version <= std::ssize(schema_migrations())) return version;
    return fail(fmt::format("a newer leakwatch wrote it (format {}; this one reads up to {})", version,
                            schema_migrations().size()),
                "upgrade leakwatch, or set LEAKWATCH_STATE_DIR to another folder");
  });
}

Result<> migrate(Database& database) {
  return database.transaction([&]() -> Result<> {
    const auto version = known_version(database);
    if (!version) return fail(version.error());
    const auto scripts = schema_migrations();
    for (const char* script : scripts.subspan(*version)) {
      if (auto done = database.run_script(script); !done) return done;
    }
    // Written even when unchanged, which proves now, and not after a run, that the store takes writes.
    return database.run_script(fmt::format("PRAGMA user_version = {}", scripts.size()));
  });
}

Result<Database> prepare_for_writing(Database database) {
  // auto_vacuum must be chosen before the first table exists.
  constexpr const char* kSettings =
      "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 4194304";
  return known_version(database)
      .and_then([&](std::int64_t) { return database.run_script(kSettings); })
      .and_then([&] { return migrate(database); })
      .map([&] { return std::move(database); });
}

Result<Database> open_checked(const std::string& location, int flags) {
  return Database::open(location, flags).and_then([](Database database) {
    return known_version(database).and_then([&](std::int64_t version) {
      // Its writer ended before it had made the tables.
      return version == 0 ? open_empty_store() : std::move(database);
    });
  });
}

// Without its -shm file, a WAL database in a folder that cannot be written opens only this way.
std::string immutable_uri(const std::string& path) {
  std::string uri = "file:";
  for (const char c : path)
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:X}", static_cast<int>(c)) : std::string(1, c);
  return uri + "?immutable=1";
}

auto naming_the_store(const std::string& path) {
  return [path](Error error) {
    error.message = fmt::format("cannot open the store {}: {}", path, error.message);
    if (error.hint.empty()) error.hint = kOtherStore;
    return error;
  };
}

}  // namespace

std::string default_state_directory() {
  const auto variable = [](const char* name) {
    return std::string(std::getenv(name) ? std::getenv(name) : "");
  };
  if (auto chosen = variable("LEAKWATCH_STATE_DIR"); !chosen.empty()) return chosen;
  if (geteuid() == 0) return "/var/lib/leakwatch";
  const std::string state_home = variable("XDG_STATE_HOME");
  return (state_home.empty() ? variable("HOME") + "/.local/state" : state_home) + "/leakwatch";
}

std::string store_path(const std::string& directory) { return directory + "/leakwatch.db"; }

Result<Database> open_store(const std::string& directory) {
  std::error_code error;
  if (std::filesystem::create_directories(directory, error)) chmod(directory.c_str(), 0750);
  if (error)
    return fail(
        Error{fmt::format("cannot create {}: {}", directory, error.message()), kOtherStore, SQLITE_CANTOPEN});

  // SQLite does not wait for a lock while it turns to WAL, so runs that start together take turns.
  const Fd folder(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);
  const std::string path = store_path(directory);
  mknod(path.c_str(), S_IFREG | 0640, 0);  // SQLite would make it readable by all
  return Database::open(path, SQLITE_OPEN_READWRITE)
      .and_then(prepare_for_writing)
      .map_error(naming_the_store(path));
}

Result<Database> open_empty_store() {
  return Database::open(":memory:", SQLITE_OPEN_READWRITE).and_then(prepare_for_writing);
}

Result<Database> open_store_to_read(const std::string& directory) {
  const std::string path = store_path(directory);
  if (access(path.c_str(), R_OK) != 0) {
    if (errno == ENOENT) return open_empty_store();
    return fail(fail_errno("cannot read " + path).value().message,
                "start the agent, which shows each user their own runs");
  }
  return open_checked(path, SQLITE_OPEN_READONLY)
      .or_else([&](const Error& error) -> Result<Database> {
        if (error.code != SQLITE_CANTOPEN && error.code != SQLITE_READONLY) return fail(error);
        return open_checked(immutable_uri(path), SQLITE_OPEN_READONLY);
      })
      .map_error(naming_the_store(path));
}

}  // namespace leakwatch
