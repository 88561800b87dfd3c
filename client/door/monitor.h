#pragma once

#include <absl/status/status.h>
#include <prometheus/registry.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "client/door/clock.h"

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

namespace lintel::door {

// One door's health and metrics. Thread-safe.
class Monitor {
 public:
  Monitor(std::string door, prometheus::Registry& registry);

  // Adds a part, "camera", "server" or a kind of lock, which is down until it is reported up.
  void AddPart(const std::string& part);
  // Starts a lock's counters at zero, so that its first failure shows as an increase.
  void AddLock(const std::string& kind);
  // Records an added part's health, and logs it if it has changed.
  void Report(const std::string& part, const absl::Status& health);
  std::vector<std::string> PartsDown() const;

  // The door's loop calls Heartbeat() on each turn. Stuck() is true after 20 seconds without one.
  void Heartbeat();
  bool Stuck() const;

  void CountFrame(bool sent, Span frame_age, Span identical_for);
  void SetConnections(int64_t connections);
  void CountDecision(const std::string& decision);
  void CountRepeatedMatch();
  void CountUnlock(const std::string& kind, bool delivered, Span since_capture);

  const std::string& door() const { return door_; }

 private:
  prometheus::Gauge& Up(const std::string& part);
  prometheus::Counter& Frames(bool sent);
  prometheus::Counter& Decisions(const std::string& decision);
  prometheus::Counter& Unlocks(const std::string& kind, bool delivered);

  const std::string door_;
  prometheus::Registry& registry_;
  prometheus::Counter& sent_;
  prometheus::Counter& still_;
  prometheus::Counter& connections_;
  prometheus::Counter& repeated_matches_;
  prometheus::Gauge& frame_age_;
  prometheus::Gauge& identical_for_;
  prometheus::Histogram& unlock_seconds_;

  mutable std::mutex mutex_;
  std::map<std::string, absl::Status> parts_;
  Instant heartbeat_ = Clock::now();
};

}  // namespace lintel::door
