#include "core/store/postgres_database.h"

#include <absl/cleanup/cleanup.h>

#include <array>
#include <thread>
#include <utility>

#include "core/store/postgres_connection.h"
#include "core/store/postgres_errors.h"

namespace lintel {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// For statements that are always instant, so a dead connection is found quickly.
constexpr seconds kQuickTimeout(3);
// A commit may take this long, plus the time that its transaction took.
constexpr seconds kCommitTimeout(10);
// Erasing a large gallery is one statement.
constexpr seconds kStatementTimeout(120);

// Whatever the site's own settings, a commit waits for the disk and the synchronous standby, its
// warnings arrive, and a row-level policy is an error instead of hiding a deletion.
constexpr const char* kSessionSetUp = R"(
    SELECT set_config('search_path', 'lintel', false),
           set_config('lock_timeout', '10s', false),
           set_config('client_min_messages', 'warning', false),
           set_config('row_security', 'off', false),
           set_config('synchronous_commit', CASE current_setting('synchronous_commit')
                      WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false))";

// Whether the database is read-only, and whether it has both a store and a synchronous standby.
// - ALTER DATABASE and ALTER ROLE reach only new sessions, so this also looks up what a new one
//   would get, in PostgreSQL's order of precedence.
// - Naming the schema fails plainly without USAGE on it. The search path would skip it, and the
//   tables would seem to be gone.
constexpr const char* kDescribeDatabase = R"(
    SELECT (current_setting('transaction_read_only')::boolean OR (
      SELECT split_part(setting, '=', 2)::boolean
      FROM pg_db_role_setting, unnest(setconfig) AS setting
      WHERE starts_with(setting, 'default_transaction_read_only=')
        AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        AND setrole IN (0, quote_ident(session_user)::regrole::oid)
      ORDER BY setrole DESC, setdatabase DESC LIMIT 1) IS TRUE)::int::bigint,
    (store IS NOT NULL AND current_setting('synchronous_standby_names') <> '')::int::bigint
    FROM to_regclass('lintel.keys') AS store)";

// The smallest commit that waits for the standby. It changes no data, and its lock blocks no write.
constexpr const char* kPingStandby = "SELECT 1 FROM keys WHERE number = 1 FOR KEY SHARE";

constexpr const char* kHasStuckCommit = R"(
    SELECT 1 FROM pg_stat_activity WHERE usename = session_user AND wait_event = 'SyncRep'
                                     AND query_start < now() - interval '2 seconds')";

// One lock orders all writes, so revisions commit in order, which numbers from a database sequence
// would not. A server that is cut off while it holds the lock loses it after five seconds.
constexpr const char* kLockForWriting =
    "SELECT set_config('idle_in_transaction_session_timeout', '5s', true),"
    " pg_advisory_xact_lock(x'6c696e74656c'::bigint)";

constexpr const char* kCanGiveHeadAnIdentity = R"(
    SELECT 1 FROM pg_class WHERE oid = to_regclass('lintel.head') AND relreplident = 'd'
                             AND pg_has_role(relowner, 'USAGE'))";

// Every replica's reads queue behind the ALTER, so it must not wait long for a backup to end.
constexpr std::array kGiveHeadAnIdentity = {"SET LOCAL lock_timeout = '1s'",
                                            "ALTER TABLE head REPLICA IDENTITY FULL",
                                            "SET LOCAL lock_timeout = '10s'"};

class PostgresDatabase final : public Database {
 public:
  explicit PostgresDatabase(std::vector<postgres::Host> hosts) : hosts_(std::move(hosts)) {}

  absl::Status Query(const std::string& sql, const std::vector<Value>& parameters,
                     const RowHandler& on_row) override {
    if (!in_transaction_) RETURN_IF_ERROR(ReachPrimary(/*ping_standby=*/false));
    RETURN_IF_ERROR(connection_.Query(sql, parameters, on_row, kStatementTimeout));
    // A restore updates `head` in the transaction that creates it, so this cannot wait.
    return sql.starts_with("CREATE TABLE head ") ? EnsureReplicaIdentity() : absl::OkStatus();
  }

  absl::Status InTransaction(Access access, const std::function<absl::Status()>& body) override {
    const bool writes = access == Access::kWrite;
    // A write's own commit waits for the standby.
    RETURN_IF_ERROR(ReachPrimary(/*ping_standby=*/!writes));
    const auto began = std::chrono::steady_clock::now();
    // A writer must see what the lock's last holder committed, and a reader one state.
    RETURN_IF_ERROR(RunQuick(writes ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                                    : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
    in_transaction_ = true;
    const absl::Cleanup roll_back = [this] {
      if (std::exchange(in_transaction_, false)) RunQuick("ROLLBACK").IgnoreError();
    };
    if (writes) {
      RETURN_IF_ERROR(Run(kLockForWriting));
      if (!std::exchange(session_.has_written, true)) RETURN_IF_ERROR(EnsureReplicaIdentity());
    }
    RETURN_IF_ERROR(body());
    if (writes) RETURN_IF_ERROR(Run("NOTIFY lintel"));
    in_transaction_ = false;
    const auto took = std::chrono::ceil<milliseconds>(std::chrono::steady_clock::now() - began);
    RETURN_IF_ERROR(connection_.Run("COMMIT", kCommitTimeout + took));
    // A transaction that began before a switchover can still commit on the old primary after it.
    return writes ? CheckWritable() : absl::OkStatus();
  }

  void AwaitCommit(milliseconds timeout) override {
    if (connection_.is_open() && session_.listening) return connection_.AwaitNotification(timeout);
    // A commit from before the LISTEN sent no notification, so return at once and let the caller
    // check.
    session_.listening =
        ReachPrimary(/*ping_standby=*/false).ok() && RunQuick("LISTEN lintel").ok();
    if (!session_.listening) std::this_thread::sleep_for(timeout);
  }

  // PostgreSQL manages its own dead rows and write-ahead log. docs/security.md says what that means
  // for erasure.
  absl::Status Purge() override { return absl::OkStatus(); }
  absl::Status Check() override { return absl::OkStatus(); }

  ColumnTypes column_types() const override { return {"BIGINT", "DOUBLE PRECISION", "BYTEA"}; }

  absl::StatusOr<std::unique_ptr<Database>> Connect() const override {
    return std::make_unique<PostgresDatabase>(hosts_);
  }

 private:
  // Called before every use. Reconnects if the database has restarted, or another host has become
  // the primary.
  absl::Status ReachPrimary(bool ping_standby) {
    if (connection_.is_open() && CheckWritable().ok() && (!ping_standby || PingStandby().ok())) {
      return absl::OkStatus();
    }
    // Hosts are tried here because libpq would stop at a proxy that has nothing behind it, or at an
    // old primary that only looks writable.
    std::vector<absl::Status> failures;
    for (const postgres::Host& host : hosts_) {
      absl::Status status = OpenSession(host);
      if (status.ok()) return status;
      failures.push_back(std::move(status));
    }
    return postgres::NoHostServed(std::move(failures));
  }

  absl::Status OpenSession(const postgres::Host& host) {
    session_ = {};
    RETURN_IF_ERROR(connection_.Open(host));
    RETURN_IF_ERROR(RunQuick(kSessionSetUp));
    RETURN_IF_ERROR(CheckWritable());
    // A commit that waits for a missing standby keeps its session even after we disconnect.
    // Starting more would use up the database's connections.
    ASSIGN_OR_RETURN(const bool stuck, ReturnsRow(kHasStuckCommit));
    if (stuck) return CloseWith(postgres::StandbyMissing());
    // After a crash, a primary shows commits that its standby has yet to receive.
    return PingStandby();
  }

  absl::Status CheckWritable() {
    bool read_only = true;
    const RowHandler note = [&](Row row) {
      read_only = AsInt(row[0]) != 0;
      session_.has_standby = AsInt(row[1]) != 0;
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(connection_.Query(kDescribeDatabase, {}, note, kQuickTimeout));
    if (!read_only) return absl::OkStatus();
    return CloseWith(postgres::ReadOnly("it is a standby, or default_transaction_read_only is on"));
  }

  // Checks that the synchronous standby, if there is one, has not been promoted and has every
  // commit that can be read here. Nothing else reveals an old primary that is still running.
  absl::Status PingStandby() {
    if (!session_.has_standby) return absl::OkStatus();
    const absl::Status status = RunQuick(kPingStandby);
    return connection_.timed_out() ? postgres::StandbyMissing() : status;
  }

  // Under logical replication, a table accepts updates only if it has a replica identity. `head` is
  // the only table without a primary key to serve as one.
  absl::Status EnsureReplicaIdentity() {
    ASSIGN_OR_RETURN(const bool needed, ReturnsRow(kCanGiveHeadAnIdentity));
    if (!needed) return absl::OkStatus();
    for (const char* sql : kGiveHeadAnIdentity) RETURN_IF_ERROR(RunQuick(sql));
    return absl::OkStatus();
  }

  absl::Status RunQuick(const char* sql) { return connection_.Run(sql, kQuickTimeout); }

  absl::StatusOr<bool> ReturnsRow(const char* sql) {
    bool found = false;
    const RowHandler note = [&](Row) {
      found = true;
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(connection_.Query(sql, {}, note, kQuickTimeout));
    return found;
  }

  absl::Status CloseWith(absl::Status why) {
    connection_.Close();
    return why;
  }

  struct Session {
    bool listening = false;
    bool has_written = false;
    bool has_standby = false;  // As of the last CheckWritable.
  };

  const std::vector<postgres::Host> hosts_;
  postgres::Connection connection_;
  Session session_;
  bool in_transaction_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url) {
  // Checked here because libpq's own complaint would quote the password.
  const std::optional<std::vector<postgres::Host>> hosts = postgres::HostsOf(url);
  if (!hosts || !(url.starts_with("postgresql://") || url.starts_with("postgres://"))) {
    return InvalidArgument(
        "INVALID_FLAG",
        "--store is not a URL like postgresql://user@host/database. Percent-encode "
        "special characters, or give the password in PGPASSWORD. For SQLite, "
        "leave it out.");
  }
  return std::make_unique<PostgresDatabase>(*hosts);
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
