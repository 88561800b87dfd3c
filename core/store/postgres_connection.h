#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/store/database.h"

namespace lintel::postgres {

// libpq's parameters for one of a URL's hosts.
using Host = std::vector<std::pair<std::string, std::string>>;

// In the URL's order, and at least one. Nothing if libpq cannot parse it.
std::optional<std::vector<Host>> HostsOf(const std::string& url);

// A libpq connection that never waits without a limit. Any failure closes it, which rolls back and
// leaves nothing half read. For one thread at a time.
class Connection {
 public:
  // Fails if the host is read-only.
  absl::Status Open(const Host& host);
  void Close() { connection_.reset(); }
  bool is_open() const { return connection_ != nullptr; }

  // Runs one statement, and fails if the server is silent for `timeout`. Rows are fetched one at a
  // time, so that a large store is never in memory twice.
  absl::Status Query(const std::string& sql, const std::vector<Value>& parameters,
                     const RowHandler& on_row, std::chrono::milliseconds timeout);
  absl::Status Run(const std::string& sql, std::chrono::milliseconds timeout);
  // Whether the last statement failed by timing out.
  bool timed_out() const { return timed_out_; }

  // Returns after `timeout`, or once a NOTIFY has come since the last call.
  void AwaitNotification(std::chrono::milliseconds timeout);

 private:
  bool Wait(int16_t events, std::chrono::milliseconds timeout) const;
  bool TakeNotifications();
  absl::Status ErrorOf(const PGresult* result) const;
  absl::Status Fail(absl::Status status);

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  bool timed_out_ = false;
  bool skipped_standby_ = false;
};

}  // namespace lintel::postgres
