#include "core/store/postgres_database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <endian.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <bit>
#include <cstring>
#include <thread>

namespace lintel {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using PgResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr Oid kByteaOid = 17;
constexpr Oid kInt8Oid = 20;
constexpr Oid kFloat8Oid = 701;
constexpr int kBinary = 1;

// BEGIN is always instant, so it finds a dead connection quickly. Erasing a large gallery is not.
constexpr seconds kBeginPatience(3);
constexpr seconds kStatementPatience(120);

constexpr std::array kSessionSetUp = {
    "SET search_path = lintel",
    "SET lock_timeout = '10s'",
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'",
};

// One lock orders all writes, so revisions commit in order, as a sequence's would not. A server
// that is cut off while it holds the lock loses it after five seconds.
constexpr const char* kLockForWriting =
    "SELECT set_config('idle_in_transaction_session_timeout', '5s', true),"
    " pg_advisory_xact_lock(x'6c696e74656c'::bigint)";

class Parameters {
 public:
  explicit Parameters(const std::vector<Value>& given) : words_(given.size()) {
    for (size_t i = 0; i < given.size(); ++i) {
      if (const auto* integer = std::get_if<int64_t>(&given[i])) {
        AddWord(kInt8Oid, words_[i] = htobe64(*integer));
      } else if (const auto* real = std::get_if<double>(&given[i])) {
        AddWord(kFloat8Oid, words_[i] = htobe64(std::bit_cast<uint64_t>(*real)));
      } else if (const auto* bytes = std::get_if<std::string_view>(&given[i])) {
        Add(kByteaOid, bytes->empty() ? "" : bytes->data(), bytes->size());
      } else {
        Add(0, nullptr, 0);
      }
    }
  }

  bool Send(PGconn* connection, const std::string& sql) const {
    const std::vector<int> formats(types_.size(), kBinary);
    return PQsendQueryParams(connection, sql.c_str(), static_cast<int>(types_.size()),
                             types_.data(), values_.data(), sizes_.data(), formats.data(),
                             kBinary) == 1;
  }

 private:
  void AddWord(Oid type, const uint64_t& word) {
    Add(type, reinterpret_cast<const char*>(&word), sizeof word);
  }
  void Add(Oid type, const char* value, size_t size) {
    types_.push_back(type);
    values_.push_back(value);
    sizes_.push_back(static_cast<int>(size));
  }

  std::vector<uint64_t> words_;
  std::vector<Oid> types_;
  std::vector<const char*> values_;
  std::vector<int> sizes_;
};

std::vector<Value> OnlyRow(const PGresult* result) {
  std::vector<Value> row(PQnfields(result));
  for (int column = 0; column < std::ssize(row); ++column) {
    if (PQgetisnull(result, 0, column) != 0) continue;
    const std::string_view bytes(PQgetvalue(result, 0, column), PQgetlength(result, 0, column));
    const Oid type = PQftype(result, column);
    if (type != kInt8Oid && type != kFloat8Oid) {
      row[column] = bytes;
      continue;
    }
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    word = be64toh(word);
    row[column] =
        type == kInt8Oid ? Value(static_cast<int64_t>(word)) : Value(std::bit_cast<double>(word));
  }
  return row;
}

absl::Status Unreachable(const char* cause) {
  return Unavailable(
      "STORE_UNREACHABLE",
      fmt::format("PostgreSQL did not serve: {}. Check the database and --store, then "
                  "try again with the same request id.",
                  std::string(absl::StripAsciiWhitespace(cause))));
}

absl::Status StatementError(const PGresult* result) {
  const char* found = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (found == nullptr) return Unreachable(PQresultErrorMessage(result));
  const std::string_view state = found;
  const char* cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == "53100") return DiskFull();
  if (state == "55P03") return StoreBusy();
  // A broken constraint, a table or column that is gone, or corrupt data.
  if (state.starts_with("23") || state == "42P01" || state == "42703" || state == "XX001") {
    return StoreDamaged(cause);
  }
  return Unreachable(cause);
}

class PostgresDatabase final : public Database {
 public:
  explicit PostgresDatabase(std::string url) : url_(std::move(url)) {}

  absl::Status Query(const std::string& sql, const std::vector<Value>& parameters,
                     const RowHandler& on_row) override {
    RETURN_IF_ERROR(Reconnect());
    return Exchange(sql, parameters, on_row, kStatementPatience);
  }

  absl::Status InTransaction(Access access, const std::function<absl::Status()>& body) override {
    const bool writes = access == Access::kWrite;
    RETURN_IF_ERROR(Reconnect());
    // A writer must see what the lock's last holder committed, and a reader one state.
    RETURN_IF_ERROR(Quick(writes ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                                 : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
    in_transaction_ = true;
    const absl::Cleanup end = [this] {
      in_transaction_ = false;
      if (connection_ && PQtransactionStatus(connection_.get()) != PQTRANS_IDLE) {
        Quick("ROLLBACK").IgnoreError();
      }
    };
    if (writes) RETURN_IF_ERROR(Run(kLockForWriting));
    RETURN_IF_ERROR(body());
    if (writes) RETURN_IF_ERROR(Run("NOTIFY lintel"));
    return Run("COMMIT");
  }

  void AwaitCommit(milliseconds patience) override {
    if (!Reconnect().ok() || (!listening_ && !Quick("LISTEN lintel").ok())) {
      return std::this_thread::sleep_for(patience);
    }
    // A commit before the LISTEN was not announced, so the caller must look at once.
    if (!std::exchange(listening_, true) || TakeNotifications()) return;
    if (Wait(POLLIN, patience) && PQconsumeInput(connection_.get()) == 0)
      return connection_.reset();
    TakeNotifications();
  }

  // Dead rows and the log are PostgreSQL's own: docs/security.md says what that means.
  absl::Status Purge() override { return absl::OkStatus(); }
  absl::Status Check() override { return absl::OkStatus(); }

  ColumnTypes column_types() const override { return {"BIGINT", "DOUBLE PRECISION", "BYTEA"}; }

  absl::StatusOr<std::unique_ptr<Database>> Connect() const override {
    return std::make_unique<PostgresDatabase>(url_);
  }

 private:
  absl::Status Reconnect() {
    if (connection_) return absl::OkStatus();
    if (in_transaction_) return Unreachable("the connection was lost");
    // The URL comes last, so that it can override these. A standby could serve an old state.
    const std::array<const char*, 8> names = {
        "connect_timeout",      "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
        "target_session_attrs", "application_name", "dbname",          nullptr};
    const std::array<const char*, 8> values = {"3",          "10000",  "5",          "2",
                                               "read-write", "lintel", url_.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(names.data(), values.data(), 1));
    listening_ = false;
    if (PQstatus(connection_.get()) != CONNECTION_OK)
      return Drop(PQerrorMessage(connection_.get()));
    PQsetnonblocking(connection_.get(), 1);
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
    for (const char* sql : kSessionSetUp) RETURN_IF_ERROR(Quick(sql));
    return absl::OkStatus();
  }

  absl::Status Quick(const char* sql) {
    return Exchange(sql, {}, [](Row) { return absl::OkStatus(); }, kBeginPatience);
  }

  // Row by row, so that a million records are never in memory twice. Any failure closes the
  // connection, which rolls back and leaves nothing half read.
  absl::Status Exchange(const std::string& sql, const std::vector<Value>& parameters,
                        const RowHandler& on_row, milliseconds patience) {
    PGconn* connection = connection_.get();
    if (!Parameters(parameters).Send(connection, sql)) return Drop(PQerrorMessage(connection));
    PQsetSingleRowMode(connection);
    while (true) {
      for (int unsent = 0; (unsent = PQflush(connection)) != 0 || PQisBusy(connection) != 0;) {
        if (unsent >= 0 && !Wait(unsent > 0 ? POLLIN | POLLOUT : POLLIN, patience)) {
          return Drop("it gave no answer in time");
        }
        if (unsent < 0 || PQconsumeInput(connection) == 0) return Drop(PQerrorMessage(connection));
      }
      const PgResult result(PQgetResult(connection), PQclear);
      if (!result) return absl::OkStatus();
      const ExecStatusType kind = PQresultStatus(result.get());
      if (kind == PGRES_COMMAND_OK || kind == PGRES_TUPLES_OK) continue;
      absl::Status status =
          kind == PGRES_SINGLE_TUPLE ? on_row(OnlyRow(result.get())) : StatementError(result.get());
      if (!status.ok()) {
        connection_.reset();
        return status;
      }
    }
  }

  bool Wait(int16_t events, milliseconds patience) const {
    pollfd socket{PQsocket(connection_.get()), events, 0};
    return poll(&socket, 1, static_cast<int>(patience.count())) != 0;
  }

  bool TakeNotifications() {
    bool any = false;
    while (PGnotify* notification = PQnotifies(connection_.get())) {
      PQfreemem(notification);
      any = true;
    }
    return any;
  }

  absl::Status Drop(const char* cause) {
    absl::Status status = Unreachable(cause);
    connection_.reset();
    return status;
  }

  const std::string url_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  bool in_transaction_ = false;
  bool listening_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url) {
  // Checked here because libpq's own complaint would quote the password.
  PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
  const bool valid =
      parsed != nullptr && (url.starts_with("postgresql://") || url.starts_with("postgres://"));
  PQconninfoFree(parsed);
  if (!valid) {
    return InvalidArgument(
        "INVALID_FLAG",
        "--store is not a URL like postgresql://user@host/database. Percent-encode "
        "special characters, or give the password in PGPASSWORD. For SQLite, "
        "leave it out.");
  }
  return std::make_unique<PostgresDatabase>(url);
}

absl::StatusOr<bool> CreatePostgres(const std::string& url,
                                    const std::function<absl::Status(Database&)>& fill) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, OpenPostgres(url));
  bool created = false;
  RETURN_IF_ERROR(database->InTransaction(Database::Access::kWrite, [&] {
    bool has_schema = false;
    bool has_tables = false;
    RETURN_IF_ERROR(
        database->Query("SELECT (SELECT count(*) FROM pg_namespace WHERE nspname = 'lintel'),"
                        " (SELECT count(*) FROM pg_tables WHERE schemaname = 'lintel')",
                        {}, [&](Row row) {
                          has_schema = AsInt(row[0]) > 0;
                          has_tables = AsInt(row[1]) > 0;
                          return absl::OkStatus();
                        }));
    if (has_tables) return absl::OkStatus();
    created = true;
    // IF NOT EXISTS would demand the right to create one even where the owner has made it for us.
    if (!has_schema) RETURN_IF_ERROR(database->Run("CREATE SCHEMA lintel"));
    return fill(*database);
  }));
  return created;
}

}  // namespace lintel
