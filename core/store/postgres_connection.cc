#include "core/store/postgres_connection.h"

#include <absl/strings/str_split.h>
#include <endian.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/store/postgres_errors.h"

namespace lintel::postgres {
namespace {

using PgResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr Oid kByteaOid = 17;
constexpr Oid kInt8Oid = 20;
constexpr Oid kFloat8Oid = 701;
constexpr int kBinary = 1;

constexpr std::array<std::string_view, 3> kHostLists = {"host", "hostaddr", "port"};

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

std::string_view FieldOf(const PGresult* result, int field) {
  const char* value = PQresultErrorField(result, field);
  return value != nullptr ? value : "";
}

// If a commit's wait for the synchronous standby is cancelled, PostgreSQL only warns, and reports
// success for a write that a failover would lose.
void NoteSkippedStandby(void* skipped, const PGresult* notice) {
  if (FieldOf(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN") {
    *static_cast<bool*>(skipped) = true;
  }
}

}  // namespace

std::optional<std::vector<Host>> HostsOf(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options) return std::nullopt;
  // libpq lets later values override earlier ones, and expands "dbname" into all of the URL's
  // parameters. So the URL can override those above it, but not target_session_attrs.
  const Host common = {{"connect_timeout", "3"},
                       {"tcp_user_timeout", "10000"},
                       {"keepalives_idle", "5"},
                       {"keepalives_interval", "2"},
                       {"application_name", "lintel"},
                       {"dbname", url},
                       {"target_session_attrs", "read-write"}};
  std::vector<Host> hosts = {common};
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const auto* name = std::ranges::find(kHostLists, std::string_view(option->keyword));
    if (name == kHostLists.end() || option->val == nullptr) continue;
    const std::vector<std::string> values = absl::StrSplit(option->val, ',');
    if (values.size() == 1) continue;
    hosts.resize(std::max(hosts.size(), values.size()), common);
    for (size_t i = 0; i < values.size(); ++i) {
      const bool default_port = *name == "port" && values[i].empty();
      hosts[i].emplace_back(*name, default_port ? "5432" : values[i]);
    }
  }
  return hosts;
}

absl::Status Connection::Open(const Host& host) {
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : host) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(PQconnectdbParams(names.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    return Fail(ConnectionError(PQerrorMessage(connection_.get())));
  }
  PQsetnonblocking(connection_.get(), 1);
  PQsetNoticeReceiver(connection_.get(), NoteSkippedStandby, &skipped_standby_);
  return absl::OkStatus();
}

absl::Status Connection::Query(const std::string& sql, const std::vector<Value>& parameters,
                               const RowHandler& on_row, std::chrono::milliseconds timeout) {
  timed_out_ = skipped_standby_ = false;
  if (!is_open()) return Unreachable("the connection was lost");
  PGconn* connection = connection_.get();
  const auto broken = [&] { return Fail(Unreachable(PQerrorMessage(connection))); };
  if (!Parameters(parameters).Send(connection, sql)) return broken();
  PQsetSingleRowMode(connection);
  while (true) {
    for (int unsent = 0; (unsent = PQflush(connection)) != 0 || PQisBusy(connection) != 0;) {
      if (unsent < 0) return broken();
      timed_out_ = !Wait(unsent > 0 ? POLLIN | POLLOUT : POLLIN, timeout);
      if (timed_out_) return Fail(Unreachable("it gave no answer in time"));
      if (PQconsumeInput(connection) == 0) return broken();
    }
    const PgResult result(PQgetResult(connection), PQclear);
    if (!result) return skipped_standby_ ? Fail(StandbyMissing()) : absl::OkStatus();
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_COMMAND_OK || kind == PGRES_TUPLES_OK) continue;
    if (kind != PGRES_SINGLE_TUPLE) return Fail(ErrorOf(result.get()));
    if (absl::Status status = on_row(OnlyRow(result.get())); !status.ok()) return Fail(status);
  }
}

absl::Status Connection::Run(const std::string& sql, std::chrono::milliseconds timeout) {
  return Query(sql, {}, [](Row) { return absl::OkStatus(); }, timeout);
}

void Connection::AwaitNotification(std::chrono::milliseconds timeout) {
  if (TakeNotifications()) return;
  if (Wait(POLLIN, timeout) && PQconsumeInput(connection_.get()) == 0) return Close();
  TakeNotifications();
}

bool Connection::Wait(int16_t events, std::chrono::milliseconds timeout) const {
  pollfd socket{PQsocket(connection_.get()), events, 0};
  return poll(&socket, 1, static_cast<int>(timeout.count())) != 0;
}

bool Connection::TakeNotifications() {
  bool any = false;
  while (PGnotify* notification = PQnotifies(connection_.get())) {
    PQfreemem(notification);
    any = true;
  }
  return any;
}

absl::Status Connection::ErrorOf(const PGresult* result) const {
  const std::string_view sqlstate = FieldOf(result, PG_DIAG_SQLSTATE);
  if (sqlstate.empty()) return Unreachable(PQresultErrorMessage(result));
  return StatementError(sqlstate, FieldOf(result, PG_DIAG_MESSAGE_PRIMARY),
                        PQuser(connection_.get()));
}

absl::Status Connection::Fail(absl::Status status) {
  Close();
  return status;
}

}  // namespace lintel::postgres
