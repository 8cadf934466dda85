#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>

#include "model/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace leakwatch {

using SqlValue = std::variant<std::nullptr_t, std::int64_t, double, std::string_view>;

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string_view text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// An error that says so, and what to do. Without a code, it is a row that cannot be understood.
tl::unexpected<Error> damaged_store(std::string_view detail, int code = 0);

// One SQLite connection. An Error's code is SQLite's primary result code.
class Database {
 public:
  using OnRow = std::function<Result<>(const Row&)>;

  // `location` is a path or a file: URI; `flags` are those of sqlite3_open_v2.
  static Result<Database> open(const std::string& location, int flags);

  // Runs one statement, which is compiled only the first time.
  Result<> run(std::string_view sql, std::span<const SqlValue> parameters, const OnRow& on_row = nullptr);
  Result<> run(std::string_view sql, std::initializer_list<SqlValue> parameters = {},
               const OnRow& on_row = nullptr) {
    return run(sql, std::span(parameters.begin(), parameters.size()), on_row);
  }

  // The first column of the first row, or 0.
  Result<std::int64_t> integer(std::string_view sql, std::initializer_list<SqlValue> parameters = {});

  Result<> run_script(const std::string& sql);

  // Commits if `body` succeeds, and rolls back if not.
  Result<> transaction(const std::function<Result<>()>& body);

  // From now on, a statement fails once a stop has been requested. The token must outlive this.
  void interrupt_on(const std::stop_token& stop);

  // The code of the latest failure since the last call, or 0.
  int take_fault() { return std::exchange(fault_, 0); }
  bool last_write_failed() const { return last_write_failed_; }

  // Closes without folding the log into the file, which would change a damaged one further.
  void abandon();

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  tl::unexpected<Error> last_error();

  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>, std::less<>> statements_;
  int fault_ = 0;
  bool last_write_failed_ = false;
};

}  // namespace leakwatch
