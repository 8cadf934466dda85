#include "store/store_keeper.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <ctime>

namespace leakwatch {
namespace {

bool means_damage(int code) { return code == SQLITE_CORRUPT || code == SQLITE_NOTADB; }
bool means_no_room(int code) { return code == SQLITE_FULL || code == SQLITE_IOERR; }
bool means_read_only(int code) {
  return code == SQLITE_READONLY || code == SQLITE_CANTOPEN || code == SQLITE_PERM;
}

}  // namespace

Result<StoreKeeper> StoreKeeper::open(std::string directory, OnFault on_fault) {
  StoreKeeper keeper(std::move(directory), std::move(on_fault));
  return keeper.reopen()
      .or_else([&](const Error& error) -> Result<> {
        if (error.code == SQLITE_OK) return fail(error);  // it is not SQLite that refuses it
        const char* cause = means_no_room(error.code)     ? "; is the disk full?"
                            : means_read_only(error.code) ? "; is the folder read-only?"
                                                          : ".";
        keeper.on_fault_(error.message + cause + " Watching goes on, but nothing is stored for now. " +
                         "LEAKWATCH_STATE_DIR chooses another folder");
        return keeper.open_without_writing();
      })
      .map([&] { return std::move(keeper); });
}

bool StoreKeeper::mend() {
  const int fault = database_.take_fault();
  if (fault == SQLITE_OK || (is_writable_ && !means_damage(fault))) return false;
  if (is_writable_) {
    database_.abandon();
    is_writable_ = false;
    if (const auto moved = set_aside(); !moved) on_fault_(moved.error().message);
  }
  if (reopen()) return true;
  (void)open_without_writing();
  return false;
}

Result<> StoreKeeper::reopen() {
  auto opened = open_store(directory_);
  if (!opened && means_damage(opened.error().code)) {
    opened = set_aside().and_then([&] { return open_store(directory_); });
  }
  is_writable_ = opened.has_value();
  return std::move(opened).map([&](Database database) { database_ = std::move(database); });
}

// The log goes with it: it may hold the last commits, and it must not be applied to the new file.
Result<> StoreKeeper::set_aside() {
  const std::string path = store_path(directory_);
  std::string aside;
  for (std::time_t stamp = std::time(nullptr); aside.empty() || access(aside.c_str(), F_OK) == 0; ++stamp) {
    aside = fmt::format("{}.damaged-{}", path, stamp);
  }
  if (rename(path.c_str(), aside.c_str()) != 0)
    return fail(
        Error{fail_errno("cannot set aside the damaged store " + path).value().message, {}, SQLITE_READONLY});
  for (const char* suffix : {"-wal", "-shm"}) rename((path + suffix).c_str(), (aside + suffix).c_str());
  on_fault_(fmt::format("the store was damaged; it is kept as {}, and a new one begins", aside));
  return {};
}

Result<> StoreKeeper::open_without_writing() {
  return open_store_to_read(directory_)
      .and_then([](Database database) {
        return database.run("SELECT 1 FROM runs LIMIT 1").map([&] { return std::move(database); });
      })
      .or_else([](const Error&) { return open_empty_store(); })
      .and_then([&](Database database) {
        database_ = std::move(database);
        return database_.run_script("PRAGMA query_only = ON");
      });
}

}  // namespace leakwatch
