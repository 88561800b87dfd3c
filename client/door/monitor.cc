#include "client/door/monitor.h"

#include <fmt/core.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include "client/door/log.h"

namespace lintel::door {
namespace {

// Every step of a door's loop has a timeout of a few seconds.
constexpr Span kStuckAfter = std::chrono::seconds(20);

// Registering a name again gives the family that has it.
template <typename Builder>
auto& Family(Builder builder, prometheus::Registry& registry, const char* name, const char* help) {
  return builder.Name(name).Help(help).Register(registry);
}

}  // namespace

Monitor::Monitor(std::string door, prometheus::Registry& registry)
    : door_(std::move(door)),
      registry_(registry),
      sent_(Frames(true)),
      still_(Frames(false)),
      connections_(Family(prometheus::BuildCounter(), registry,
                          "lintel_door_camera_connections_total", "Connections to the camera.")
                       .Add({{"door", door_}})),
      repeated_matches_(Family(prometheus::BuildCounter(), registry,
                               "lintel_door_repeated_matches_total",
                               "Matches that did not unlock, as their approach had one already.")
                            .Add({{"door", door_}})),
      frame_age_(Family(prometheus::BuildGauge(), registry, "lintel_door_frame_age_seconds",
                        "The latest frame's age when it was looked at.")
                     .Add({{"door", door_}})),
      identical_for_(Family(prometheus::BuildGauge(), registry,
                            "lintel_door_picture_identical_seconds",
                            "How long the picture has not changed at all, not even by noise.")
                         .Add({{"door", door_}})),
      unlock_seconds_(
          Family(prometheus::BuildHistogram(), registry, "lintel_door_unlock_duration_seconds",
                 "From the capture of the deciding frame to the lock's answer.")
              .Add({{"door", door_}},
                   prometheus::Histogram::BucketBoundaries{.025, .05, .1, .2, .3, .5, 1, 2})) {
  Decisions("MATCH");  // Starts the series at zero.
}

prometheus::Gauge& Monitor::Up(const std::string& part) {
  return Family(prometheus::BuildGauge(), registry_, "lintel_door_up",
                "1 while this part works: the camera, the server or a kind of lock.")
      .Add({{"door", door_}, {"part", part}});
}

prometheus::Counter& Monitor::Frames(bool sent) {
  return Family(prometheus::BuildCounter(), registry_, "lintel_door_frames_total",
                "Frames that were looked at: sent to the server, or still.")
      .Add({{"door", door_}, {"outcome", sent ? "sent" : "still"}});
}

prometheus::Counter& Monitor::Decisions(const std::string& decision) {
  return Family(prometheus::BuildCounter(), registry_, "lintel_door_decisions_total",
                "The server's decisions.")
      .Add({{"door", door_}, {"decision", decision}});
}

prometheus::Counter& Monitor::Unlocks(const std::string& kind, bool delivered) {
  return Family(prometheus::BuildCounter(), registry_, "lintel_door_unlocks_total",
                "Unlocks, by kind of lock: delivered, or dropped as failed or too late.")
      .Add({{"door", door_}, {"lock", kind}, {"outcome", delivered ? "delivered" : "dropped"}});
}

void Monitor::AddPart(const std::string& part) {
  const std::scoped_lock lock(mutex_);
  parts_[part] = absl::UnknownError("");
  Up(part);
}

void Monitor::AddLock(const std::string& kind) {
  Unlocks(kind, true);
  Unlocks(kind, false);
}

void Monitor::Report(const std::string& part, const absl::Status& health) {
  {
    const std::scoped_lock lock(mutex_);
    absl::Status& known = parts_.at(part);
    if (known.code() == health.code() && known.message() == health.message()) return;
    known = health;
    Up(part).Set(health.ok() ? 1 : 0);
  }
  Log(door_, health.ok() ? fmt::format("{} is up.", part)
                         : fmt::format("{} is down. {}", part, std::string(health.message())));
}

std::vector<std::string> Monitor::PartsDown() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> down;
  for (const auto& [part, health] : parts_) {
    if (!health.ok()) down.push_back(part);
  }
  return down;
}

void Monitor::Heartbeat() {
  const std::scoped_lock lock(mutex_);
  heartbeat_ = Clock::now();
}

bool Monitor::Stuck() const {
  const std::scoped_lock lock(mutex_);
  return Clock::now() - heartbeat_ > kStuckAfter;
}

void Monitor::CountFrame(bool sent, Span frame_age, Span identical_for) {
  (sent ? sent_ : still_).Increment();
  frame_age_.Set(Seconds(frame_age));
  identical_for_.Set(Seconds(identical_for));
}

void Monitor::SetConnections(int64_t connections) {
  connections_.Increment(static_cast<double>(connections) - connections_.Value());
}

void Monitor::CountDecision(const std::string& decision) { Decisions(decision).Increment(); }

void Monitor::CountRepeatedMatch() { repeated_matches_.Increment(); }

void Monitor::CountUnlock(const std::string& kind, bool delivered, Span since_capture) {
  Unlocks(kind, delivered).Increment();
  if (delivered) unlock_seconds_.Observe(Seconds(since_capture));
}

}  // namespace lintel::door
