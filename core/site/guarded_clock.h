#pragma once

#include <algorithm>
#include <mutex>
#include <optional>

#include "core/base/error.h"
#include "core/base/time.h"

namespace lintel {

// The time, and how far it can be trusted.
struct ClockReading {
  Time system;   // What the machine's clock says.
  Time vouched;  // The store's latest time, plus the time that this server has run since.
  // `system` and `vouched` differ by more than ordinary downtime explains, and either may be right.
  bool suspect = false;

  // For ends of validity, and for timestamps. Setting the clock back readmits nobody who has
  // expired.
  Time now() const { return std::max(system, vouched); }
  // For starts of validity. A clock that is set ahead lets nobody in early.
  Time earliest() const { return suspect ? std::min(system, vouched) : now(); }
  // For erasing and pruning, which cannot be undone. While the clock is suspect it is 1970, so that
  // nothing is due.
  Time certain() const { return suspect ? Time() : vouched; }

  // Fails while the clock is suspect, saying what waits and what to do.
  absl::Status CheckTrusted() const;
};

// Holds the machine's clock against the latest time in the store. Thread-safe.
//
//   The machine's clock is           Doors go by   It is trusted
//   within 5 minutes                 it            at once
//   up to 4 days ahead at a start                  after a steady hour: probably the server was off
//     and a time server has set it   it
//     and none has                   both times
//   otherwise ahead                  both times    after three steady days, or once confirmed
//   behind                           both times    once an admin confirms
class GuardedClock {
 public:
  // The time, if the kernel says that NTP keeps it.
  static std::optional<Time> SynchronisedTime();

  struct Sources {
    Clock system = SystemNow;
    std::function<Duration()> steady = Uptime;
    std::function<std::optional<Time>()> synchronised = SynchronisedTime;
  };
  explicit GuardedClock(Sources sources) : sources_(std::move(sources)) {}

  // Call it at least once an hour: a longer gap between calls counts as downtime.
  ClockReading Read();

  // Takes in the store's latest time, and the revision at which an admin last confirmed a clock.
  // Only a newer confirmation can move the vouched time back.
  void ObserveStoreTime(Time latest, int64_t confirmed_at_revision);

  // The time that a write should store. Nothing while the machine's clock is ahead, so that any
  // newer time in the store must come from another replica.
  std::optional<Time> TimeToStore();

 private:
  // A clock that is ahead, and is waiting to be trusted.
  struct Probation {
    // How far the machine's clock is ahead of the vouched time.
    Duration lead;
    Time began;  // In vouched time.
    // Downtime cannot explain the lead: this server, or another replica, was running meanwhile.
    bool unexplained = false;
  };

  ClockReading Advance();
  bool WatchLead(Time system);

  const Sources sources_;
  std::mutex mutex_;
  std::optional<Time> vouched_;  // Nothing for a new store.
  Duration last_steady_{};
  Duration running_for_{};  // Since the start, or since the machine last slept.
  int64_t confirmed_at_revision_ = 0;
  std::optional<Probation> probation_;
};

}  // namespace lintel
