#include "store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

namespace leakwatch {
namespace {

constexpr int kBusyTimeoutMs = 30'000;

struct Binder {
  sqlite3_stmt* statement;
  int index;

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, index, value); }
  int operator()(std::string_view value) const {
    return sqlite3_bind_text64(statement, index, value.empty() ? "" : value.data(), value.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
};

}  // namespace

bool Row::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
std::int64_t Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }
double Row::real(int column) const { return sqlite3_column_double(statement_, column); }

std::string_view Row::text(int column) const {
  const auto* text = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Database> Database::open(const std::string& location, int flags) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(location.c_str(), &connection, flags | SQLITE_OPEN_URI, nullptr);
  Database database;
  database.connection_.reset(connection);
  if (status != SQLITE_OK) return database.last_error();
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
  return database;
}

tl::unexpected<Error> Database::last_error() {
  fault_ = sqlite3_errcode(connection_.get()) & 0xff;
  const char* detail = sqlite3_errmsg(connection_.get());
  switch (fault_) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return damaged_store(detail, fault_);
    case SQLITE_READONLY: return fail(Error{"the store cannot be written", {}, fault_});
    case SQLITE_BUSY: return fail(Error{"another program has kept the store locked", "try again", fault_});
    default: return fail(Error{detail, {}, fault_});
  }
}

tl::unexpected<Error> damaged_store(std::string_view detail, int code) {
  return fail(Error{fmt::format("the store is damaged ({})", detail),
                    "rename leakwatch.db in the state folder, and the next run begins a new store; "
                    "`sqlite3 FILE .recover` can often save the old runs",
                    code});
}

void Database::interrupt_on(const std::stop_token& stop) {
  constexpr int kStepsBetweenChecks = 1000;
  const auto is_stopped = [](void* token) {
    return static_cast<std::stop_token*>(token)->stop_requested() ? 1 : 0;
  };
  sqlite3_progress_handler(connection_.get(), kStepsBetweenChecks, is_stopped,
                           const_cast<std::stop_token*>(&stop));
}

void Database::abandon() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  *this = Database();
}

Result<> Database::run(std::string_view sql, std::span<const SqlValue> parameters, const OnRow& on_row) {
  auto compiled = statements_.find(sql);
  if (compiled == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.data(), sql.size(), &statement, nullptr) != SQLITE_OK) {
      return last_error();
    }
    compiled = statements_.emplace(sql, statement).first;
  }
  sqlite3_stmt* statement = compiled->second.get();
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> reset_afterwards(statement, sqlite3_reset);

  for (int index = 1; const SqlValue& parameter : parameters) {
    if (std::visit(Binder{statement, index++}, parameter) != SQLITE_OK) return last_error();
  }
  while (true) {
    const int status = sqlite3_step(statement);
    if (status == SQLITE_DONE) return {};
    if (status != SQLITE_ROW) return last_error();
    if (!on_row) continue;
    if (auto taken = on_row(Row(statement)); !taken) return taken;
  }
}

Result<std::int64_t> Database::integer(std::string_view sql, std::initializer_list<SqlValue> parameters) {
  std::optional<std::int64_t> first;
  const auto take_first = [&](const Row& row) -> Result<> {
    first = first.value_or(row.integer(0));
    return {};
  };
  return run(sql, parameters, take_first).map([&] { return first.value_or(0); });
}

Result<> Database::run_script(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    return last_error();
  return {};
}

Result<> Database::transaction(const std::function<Result<>()>& body) {
  auto outcome = run("BEGIN IMMEDIATE").and_then(body).and_then([&] { return run("COMMIT"); });
  last_write_failed_ = !outcome;
  // SQLite has rolled back by itself after some failures, such as a full disk.
  if (!outcome && sqlite3_get_autocommit(connection_.get()) == 0) (void)run("ROLLBACK");
  return outcome;
}

}  // namespace leakwatch
