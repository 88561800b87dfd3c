#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"

namespace lintel {

// NULL, an integer, a real or bytes. No column holds text: what users type is always sealed.
using Value = std::variant<std::monostate, int64_t, double, std::string_view>;
// Valid until the handler returns.
using Row = std::span<const Value>;
using RowHandler = std::function<absl::Status(Row)>;

// A value of another type reads as 0 or empty. A record that is damaged so then fails to unseal.
inline int64_t AsInt(const Value& value) {
  return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : 0;
}
inline std::string_view AsBlob(const Value& value) {
  return std::holds_alternative<std::string_view>(value) ? std::get<std::string_view>(value) : "";
}
inline std::optional<Time> TimeOrNothing(const Value& value) {
  return value == Value() ? std::nullopt : std::optional(FromMicros(AsInt(value)));
}
inline Value TimeOrNull(std::optional<Time> time) { return time ? ToMicros(*time) : Value(); }

// The store's failures. Each message gives the remedy.
absl::Status StoreDamaged(std::string_view fault);
absl::Status StoreBusy();
absl::Status DiskFull();
// One of SQLite's files was removed or replaced while it was open.
absl::Status StoreGone(std::string_view file);

bool IsStoreBusy(const absl::Status& status);
bool IsStoreGone(const absl::Status& status);

struct ColumnTypes {
  const char* integer;  // 64 bits.
  const char* real;
  const char* bytes;
  const char* in_key_order = "";  // Ends a CREATE TABLE whose rows are read in order of their key.
};

// One connection to an SQL database, for one thread at a time.
class Database {
 public:
  enum class Access { kRead, kWrite };

  virtual ~Database() = default;

  // Runs one statement, whose parameters are $1, $2 and so on.
  virtual absl::Status Query(const std::string& sql, const std::vector<Value>& parameters,
                             const RowHandler& on_row) = 0;
  absl::Status Run(const std::string& sql, const std::vector<Value>& parameters = {}) {
    return Query(sql, parameters, [](Row) { return absl::OkStatus(); });
  }

  // Runs `body` on one consistent state, and commits only if it succeeds. Writers run one at a
  // time, across processes. A successful commit is on disk; a failed one may or may not be.
  virtual absl::Status InTransaction(Access access, const std::function<absl::Status()>& body) = 0;

  // Returns after `timeout`, or sooner if another connection may have committed.
  virtual void AwaitCommit(std::chrono::milliseconds timeout) = 0;

  // Removes overwritten bytes from the database's files. Fails while a long read needs them.
  virtual absl::Status Purge() = 0;

  // Reads the whole database and reports damage.
  virtual absl::Status Check() = 0;

  virtual ColumnTypes column_types() const = 0;

  // A further connection to the same database. Safe on any thread.
  virtual absl::StatusOr<std::unique_ptr<Database>> Connect() const = 0;
};

}  // namespace lintel
