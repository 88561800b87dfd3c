#include "core/store/sqlite_database.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <map>
#include <optional>
#include <thread>

#include "core/base/files.h"

namespace lintel {
namespace {

constexpr int kBusyTimeoutMs = 3000;
// A checkpoint that waits for a reader keeps every writer out meanwhile.
constexpr int kCheckpointTimeoutMs = 10;

// The device and the inode. Nothing if no file has this name.
using FileIdentity = std::optional<std::pair<dev_t, ino_t>>;

FileIdentity IdentityOf(const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

int Bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return sqlite3_bind_double(statement, index, *real);
  }
  if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    // A null pointer would bind NULL.
    return sqlite3_bind_blob64(statement, index, bytes->empty() ? "" : bytes->data(), bytes->size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

Value Column(sqlite3_stmt* statement, int index) {
  switch (sqlite3_column_type(statement, index)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return static_cast<int64_t>(sqlite3_column_int64(statement, index));
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, index);
    default:
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, index));
      return std::string_view(bytes, sqlite3_column_bytes(statement, index));
  }
}

class SqliteDatabase final : public Database {
 public:
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& file) {
    auto database = std::make_unique<SqliteDatabase>(file);
    if (sqlite3_open_v2(file.c_str(), &database->connection_, SQLITE_OPEN_READWRITE, nullptr) !=
        SQLITE_OK) {
      return database->LastError();
    }
    sqlite3_db_config(database->connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_busy_timeout(database->connection_, kBusyTimeoutMs);
    RETURN_IF_ERROR(database->Run("PRAGMA synchronous = FULL"));
    RETURN_IF_ERROR(database->Run("PRAGMA secure_delete = ON"));
    // A statement journal on disk would be one more place for an erased key.
    RETURN_IF_ERROR(database->Run("PRAGMA temp_store = MEMORY"));
    // A first read opens the write-ahead log, if the database has one. SQLite puts that beside the
    // file to which a link leads.
    RETURN_IF_ERROR(database->Run("PRAGMA schema_version"));
    const std::string target = sqlite3_db_filename(database->connection_, "main");
    for (const std::string& name : {file.string(), target + "-wal", target + "-shm"}) {
      if (const FileIdentity identity = IdentityOf(name)) database->open_files_[name] = identity;
    }
    return database;
  }

  explicit SqliteDatabase(std::filesystem::path file) : file_(std::move(file)) {}

  ~SqliteDatabase() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(connection_);
  }

  absl::Status Query(const std::string& sql, const std::vector<Value>& parameters,
                     const RowHandler& on_row) override {
    sqlite3_stmt*& statement = statements_[sql];
    if (statement == nullptr &&
        sqlite3_prepare_v2(connection_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
      return LastError();
    }
    const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
    for (size_t i = 0; i < parameters.size(); ++i) {
      const int index = sqlite3_bind_parameter_index(statement, fmt::format("${}", i + 1).c_str());
      if (Bind(statement, index, parameters[i]) != SQLITE_OK) return LastError();
    }
    std::vector<Value> row(sqlite3_column_count(statement));
    int result = 0;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = Column(statement, static_cast<int>(i));
      RETURN_IF_ERROR(on_row(row));
    }
    return result == SQLITE_DONE ? absl::OkStatus() : LastError();
  }

  absl::Status InTransaction(Access access, const std::function<absl::Status()>& body) override {
    const absl::Cleanup roll_back = [this] {
      if (sqlite3_get_autocommit(connection_) == 0) Run("ROLLBACK").IgnoreError();
    };
    RETURN_IF_ERROR(CheckFilesAndSalvage());
    RETURN_IF_ERROR(Run(access == Access::kWrite ? "BEGIN IMMEDIATE" : "BEGIN"));
    RETURN_IF_ERROR(body());
    RETURN_IF_ERROR(Run("COMMIT"));
    return access == Access::kWrite ? CheckFilesAndSalvage() : absl::OkStatus();
  }

  void AwaitCommit(std::chrono::milliseconds timeout) override {
    std::this_thread::sleep_for(timeout);
  }

  absl::Status Purge() override {
    sqlite3_busy_timeout(connection_, kCheckpointTimeoutMs);
    const absl::Cleanup restore = [this] { sqlite3_busy_timeout(connection_, kBusyTimeoutMs); };
    // The pragma, unlike the C call, first opens the log on a connection that has not read yet.
    return Query("PRAGMA wal_checkpoint(TRUNCATE)", {},
                 [](Row row) { return AsInt(row[0]) == 0 ? absl::OkStatus() : StoreBusy(); });
  }

  absl::Status Check() override {
    return Query("PRAGMA quick_check(1)", {}, [](Row row) {
      return AsBlob(row[0]) == "ok" ? absl::OkStatus() : StoreDamaged(AsBlob(row[0]));
    });
  }

  ColumnTypes column_types() const override { return {"INTEGER", "REAL", "BLOB", "WITHOUT ROWID"}; }

  absl::StatusOr<std::unique_ptr<Database>> Connect() const override {
    // If the write-ahead log has been removed, a new connection would create a second one, and the
    // two connections would write to different logs.
    RETURN_IF_ERROR(CheckFiles());
    return Open(file_);
  }

 private:
  // SQLite keeps writing to a file that has been deleted, and those writes are lost when it closes.
  absl::Status CheckFiles() const {
    for (const auto& [name, identity] : open_files_) {
      if (IdentityOf(name) != identity) return StoreGone(name);
    }
    return absl::OkStatus();
  }

  // A deleted write-ahead log is still open, so a checkpoint can save its writes into the database.
  absl::Status CheckFilesAndSalvage() {
    absl::Status status = CheckFiles();
    if (!status.ok()) Purge().IgnoreError();
    return status;
  }

  absl::Status LastError() const {
    const std::string cause = sqlite3_errmsg(connection_);
    switch (sqlite3_errcode(connection_)) {
      case SQLITE_BUSY:
        return StoreBusy();
      case SQLITE_FULL:
        return DiskFull();
      case SQLITE_CONSTRAINT:
      case SQLITE_CORRUPT:
      case SQLITE_ERROR:  // Our statements are right, so a table or column is gone.
      case SQLITE_MISMATCH:
      case SQLITE_NOTADB:
        return StoreDamaged(cause);
      default:
        return Unavailable("STORE_IO_ERROR",
                           fmt::format("The store {} failed: {}. Check the disk and the file's "
                                       "owner, then try again with the same request id.",
                                       file_.string(), cause));
    }
  }

  const std::filesystem::path file_;
  std::map<std::string, FileIdentity> open_files_;  // Not changed after Open.
  sqlite3* connection_ = nullptr;
  std::map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& file) {
  return SqliteDatabase::Open(file);
}

absl::Status CreateSqlite(const std::filesystem::path& file,
                          const std::function<absl::Status(Database&)>& fill) {
  const std::string draft = file.string() + ".draft";
  const auto remove_draft = [&] {
    std::error_code ignored;
    for (const char* suffix : {"", "-journal", "-wal", "-shm"}) {
      std::filesystem::remove(draft + suffix, ignored);
    }
  };
  remove_draft();
  const absl::Cleanup clean_up = remove_draft;
  // SQLite gives its other files the mode of this one.
  RETURN_IF_ERROR(WritePrivateFile(draft, ""));
  {
    ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, OpenSqlite(draft));
    RETURN_IF_ERROR(
        database->InTransaction(Database::Access::kWrite, [&] { return fill(*database); }));
    RETURN_IF_ERROR(database->Run("PRAGMA journal_mode = WAL"));
  }
  // The log of a store that was removed by hand would be replayed into this one.
  std::error_code ignored;
  for (const char* suffix : {"-wal", "-shm"}) {
    std::filesystem::remove(file.string() + suffix, ignored);
  }
  return RenameDurably(draft, file);
}

}  // namespace lintel
