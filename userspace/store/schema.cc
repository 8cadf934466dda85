#include "store/schema.h"

#include <array>

namespace leakwatch {
namespace {

// Columns are for what is searched by. The rest is JSON, in the spelling of a report.
constexpr const char* kVersion1 = R"sql(
CREATE TABLE runs (
  number     INTEGER PRIMARY KEY,
  id         TEXT NOT NULL UNIQUE,
  uid        INTEGER NOT NULL,
  started_at REAL NOT NULL,
  run        TEXT NOT NULL,  -- the report's "run"
  detail     TEXT NOT NULL   -- the report without its run and tests
);
CREATE INDEX runs_by_time ON runs (started_at);

CREATE TABLE tests (
  run INTEGER NOT NULL REFERENCES runs (number) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  name TEXT NOT NULL, outcome TEXT NOT NULL, finished INTEGER NOT NULL, parent INTEGER, pid INTEGER NOT NULL,
  timeline TEXT,
  start_seconds, seconds, cpu_seconds, wait_seconds,
  start_bytes, end_bytes, peak_bytes, kept_bytes,
  start_handles, end_handles, handles_opened, handles_closed, handles_left,
  threads_started, threads_left, processes_started, processes_left, zombies_left,
  minor_faults, major_faults,
  PRIMARY KEY (run, position)
) WITHOUT ROWID;
CREATE INDEX tests_by_name ON tests (name);

-- Runs in progress.
CREATE TABLE checkpoints (
  number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, started_at REAL NOT NULL, checkpoint TEXT NOT NULL
);
CREATE TABLE checkpoint_tests AS SELECT * FROM tests;
CREATE INDEX checkpoint_tests_in_order ON checkpoint_tests (run, position);
CREATE TRIGGER checkpoint_gone AFTER DELETE ON checkpoints
  BEGIN DELETE FROM checkpoint_tests WHERE run = OLD.number; END;
CREATE TRIGGER run_stored AFTER INSERT ON runs BEGIN DELETE FROM checkpoints WHERE id = NEW.id; END;

-- The black box. Times are seconds on the monotonic clock of a boot; `epoch` makes them Unix times.
CREATE TABLE recorders (
  source TEXT PRIMARY KEY, host TEXT NOT NULL, boot_id TEXT NOT NULL, pid INTEGER NOT NULL,
  total_bytes INTEGER NOT NULL, swap_total_bytes INTEGER NOT NULL, seen REAL NOT NULL, epoch REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE recordings (
  number INTEGER PRIMARY KEY,
  source TEXT NOT NULL, epoch REAL NOT NULL, first REAL NOT NULL, last REAL NOT NULL,
  bytes INTEGER NOT NULL, recording TEXT NOT NULL
);

CREATE TABLE incidents (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  source TEXT NOT NULL, epoch REAL NOT NULL, first REAL NOT NULL,
  last REAL,  -- null while it is open
  incident TEXT NOT NULL
);
)sql";

constexpr std::array kMigrations{kVersion1};

}  // namespace

std::span<const char* const> schema_migrations() { return kMigrations; }

}  // namespace leakwatch
