#include "core/site/guarded_clock.h"

#include <fmt/core.h>
#include <sys/timex.h>

#include <algorithm>
#include <utility>

namespace lintel {
namespace {

// Corrections by NTP, a quick restart, and the differences between replicas.
constexpr Duration kClockSlack = std::chrono::minutes(5);
// A long weekend without power.
constexpr Duration kLongestOrdinaryStop = std::chrono::days(4);
// Time enough for NTP to correct a clock that was wrong at boot.
constexpr Duration kProbationAfterStop = std::chrono::hours(1);
constexpr Duration kProbationAfterJump = std::chrono::days(3);
// A machine without a real-time clock learns the time soon after it starts.
constexpr Duration kTimeToSetTheClock = std::chrono::minutes(15);
constexpr Duration kLongestGapBetweenReads = std::chrono::hours(1);
// A time that this server stored just before its clock jumped may be read back just after. It must
// not be mistaken for another replica's.
constexpr Duration kOwnWriteDelay = std::chrono::minutes(1);
// The kernel reports this as its clock's maximum error until NTP has set the clock.
constexpr Duration kUnknownError = std::chrono::seconds(16);

}  // namespace

std::optional<Time> GuardedClock::SynchronisedTime() {
  ntptimeval kernel{};
  if (ntp_gettime(&kernel) < 0 || Duration(kernel.maxerror) >= kUnknownError) return std::nullopt;
  return Time(std::chrono::seconds(kernel.time.tv_sec));
}

absl::Status ClockReading::CheckTrusted() const {
  if (!suspect) return absl::OkStatus();
  return FailedPrecondition(
      "CLOCK_SUSPECT",
      fmt::format("The server's clock says {}, but by its store the time is {}. Erasure and "
                  "pruning wait, and only people who are valid at both times get in. Correct the "
                  "clock, or if it is right, run `lintel confirm-clock`.",
                  FormatTime(system), FormatTime(vouched)));
}

ClockReading GuardedClock::Read() {
  const std::scoped_lock lock(mutex_);
  return Advance();
}

ClockReading GuardedClock::Advance() {
  const Time system = sources_.system();
  const Duration steady = sources_.steady();
  Duration elapsed = steady - std::exchange(last_steady_, steady);
  if (!vouched_) return {system, system};
  if (elapsed < Duration() || elapsed > kLongestGapBetweenReads) running_for_ = elapsed = {};
  running_for_ += elapsed;
  *vouched_ += elapsed;

  const Duration lead = system - *vouched_;
  if (lead > kClockSlack) {
    const bool suspect = WatchLead(system);
    return {system, *vouched_, suspect};
  }
  probation_.reset();
  if (lead < -kClockSlack) return {system, *vouched_, true};
  // After a small step back, time runs a tenth slower until the two agree, and never backwards.
  vouched_ = std::max(system, *vouched_ - elapsed / 10);
  return {system, *vouched_};
}

// For a clock that is ahead. Returns whether it is suspect, and trusts it once its lead has been
// steady for long enough.
bool GuardedClock::WatchLead(Time system) {
  const Duration lead = system - *vouched_;
  if (!probation_ || std::chrono::abs(lead - probation_->lead) > kClockSlack) {
    probation_ = {lead, *vouched_, running_for_ > kTimeToSetTheClock};
  }
  const bool is_jump = lead > kLongestOrdinaryStop || probation_->unexplained;
  if (*vouched_ - probation_->began < (is_jump ? kProbationAfterJump : kProbationAfterStop)) {
    if (is_jump) return true;
    // Only a time server can tell downtime from a clock that was wrong at boot.
    const std::optional<Time> synchronised = sources_.synchronised();
    return !synchronised || std::chrono::abs(*synchronised - system) > kClockSlack;
  }
  vouched_ = system;
  probation_.reset();
  return false;
}

void GuardedClock::ObserveStoreTime(Time latest, int64_t confirmed_at_revision) {
  const std::scoped_lock lock(mutex_);
  if (confirmed_at_revision < confirmed_at_revision_) return;
  Advance();
  if (std::exchange(confirmed_at_revision_, confirmed_at_revision) < confirmed_at_revision) {
    vouched_.reset();
    probation_.reset();
  }
  vouched_ = std::max(latest, vouched_.value_or(latest));
  if (probation_ && latest > probation_->began + kOwnWriteDelay) {
    probation_ = {probation_->lead, *vouched_, true};
  }
}

std::optional<Time> GuardedClock::TimeToStore() {
  const std::scoped_lock lock(mutex_);
  const Time vouched = Advance().vouched;
  return probation_ ? std::nullopt : std::optional(vouched);
}

}  // namespace lintel
