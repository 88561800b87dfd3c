#include "client/door/agent.h"

#include <fmt/core.h>

#include <thread>

#include "client/door/log.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

// Up to 15 frames a second: the three that decide an approach span 130 ms.
constexpr Span kFrameInterval = std::chrono::milliseconds(64);
constexpr Span kLongestWaitForAFrame = std::chrono::milliseconds(200);
// How often the server is told that the scene is still.
constexpr Span kUnchangedInterval = std::chrono::seconds(1);
// Frames go on for this long after motion, since the last movement of somebody who stops is too
// small to detect.
constexpr Span kSendAfterMotion = std::chrono::milliseconds(500);
constexpr Span kRulesInterval = std::chrono::seconds(5);
constexpr Span kReconnectPause = std::chrono::milliseconds(500);
constexpr Span kTimeForLocksToConnect = std::chrono::seconds(3);
// A member's picture that stays identical for this long means a frozen camera.
constexpr Span kFrozenAfter = std::chrono::seconds(8);

}  // namespace

absl::StatusOr<std::unique_ptr<Agent>> Agent::Create(DoorConfig door,
                                                     prometheus::Registry& registry) {
  RETURN_IF_ERROR(ServerLink::Open(door, kUnlockDeadline).status());
  ASSIGN_OR_RETURN(auto locks, OpenLocks(door.name, door.settings));
  if (locks.empty()) {
    return absl::InvalidArgumentError("Give a lock, such as unlock-url. See `lintel-door --help`.");
  }
  ASSIGN_OR_RETURN(GuardFile guard_file, GuardFile::Open(door));
  return std::unique_ptr<Agent>(
      new Agent(std::move(door), std::move(locks), std::move(guard_file), registry));
}

Agent::Agent(DoorConfig door, std::vector<std::unique_ptr<Lock>> locks, GuardFile guard_file,
             prometheus::Registry& registry)
    : door_(std::move(door)),
      monitor_(door_.name, registry),
      unlocker_(std::move(locks), monitor_),
      guard_file_(std::move(guard_file)) {
  guard_file_.Restore(guard_);
  monitor_.AddPart("camera");
  monitor_.AddPart("server");
}

absl::Status Agent::Run(const std::stop_token& stop) {
  // A short video file could end before the server and the locks are connected, so wait for them.
  KeepConnected();
  const Instant start = Clock::now() + kTimeForLocksToConnect;
  while (door_.camera.kind == Source::Kind::kFile && !unlocker_.AllUp() && Clock::now() < start) {
    std::this_thread::sleep_for(kFrameInterval);
  }

  Camera camera(door_.camera);
  while (!stop.stop_requested()) {
    monitor_.Heartbeat();
    KeepConnected();
    const std::optional<Frame> frame = camera.Take(Clock::now() + kLongestWaitForAFrame);
    const Instant next_frame_time = Clock::now() + kFrameInterval;
    if (frame) picture_fault_ = HandleFrame(*frame, camera);
    if (const std::optional<absl::Status> ending = camera.Ending()) {
      CloseStream();
      return *ending;
    }
    ReportCamera(camera);
    unlocker_.ReportHealth();
    if (frame) std::this_thread::sleep_until(next_frame_time);
  }
  return absl::OkStatus();
}

void Agent::KeepConnected() {
  if (!stream_) {
    if (Clock::now() < reconnect_at_) return;
    // A new link has no backoff to wait out, and takes up a renewed token or certificate.
    auto link = ServerLink::Open(door_, kUnlockDeadline);
    if (!link.ok()) return DropServerLink(link.status());
    stream_ = Stream{*std::move(link)};
  }
  if (Clock::now() < stream_->rules_due) return;
  if (const absl::Status status = RefreshRules(); !status.ok()) return DropServerLink(status);
  // A server that gives the rules may still refuse frames, as for an unknown gallery.
  if (!stream_failed_) monitor_.Report("server", absl::OkStatus());
}

absl::Status Agent::RefreshRules() {
  ASSIGN_OR_RETURN(const ViewRules rules, stream_->link->FetchRules());
  stream_->rules_due = Clock::now() + kRulesInterval;
  // Under new rules, somebody who is standing still may now count as at the door.
  if (std::exchange(rules_, rules) != rules) stream_->wants_frames = true;
  return absl::OkStatus();
}

void Agent::DropServerLink(const absl::Status& why) {
  monitor_.Report("server", why);
  guard_.Interrupt();
  occupied_ = member_at_door_ = false;
  stream_.reset();
  reconnect_at_ = Clock::now() + kReconnectPause;
}

void Agent::ReportCamera(const Camera& camera) {
  monitor_.SetConnections(camera.counts().connections);
  std::optional<absl::Status> health = camera.Health();
  if (!health) return;
  if (!picture_fault_.ok()) health->Update(picture_fault_);
  monitor_.Report("camera", *health);
  if (health->ok()) return;
  guard_.Interrupt();
  stream_failed_ = false;  // Without frames, only the rules can show that the server is back.
  // Cancelling the stream ends its approach, so that frames from before the gap decide nothing.
  if (stream_ && stream_->last_sent) stream_.reset();
}

absl::Status Agent::HandleFrame(const Frame& frame, Camera& camera) {
  ASSIGN_OR_RETURN(Thumbnail thumbnail, converter_.ToThumbnail(frame));
  const bool live = door_.camera.kind != Source::Kind::kFile;
  if (thumbnail != latest_thumbnail_) {
    // The camera may have frozen before this program started, so its first picture is too old to
    // unlock.
    const bool age_unknown = live && latest_thumbnail_ == Thumbnail();
    latest_thumbnail_ = std::move(thumbnail);
    identical_since_ = age_unknown ? frame.captured - kUnlockDeadline : frame.captured;
  } else if (live && member_at_door_ && frame.captured - identical_since_ > kFrozenAfter) {
    // A new RTSP connection would only bring the same pictures, after a wait for a key frame.
    if (door_.camera.kind != Source::Kind::kRtsp && frame.captured > next_camera_reconnect_) {
      next_camera_reconnect_ = frame.captured + kFrozenAfter;
      camera.Reconnect();
    }
    return absl::UnavailableError("It has frozen: it repeats one picture.");
  }
  return stream_ ? SendToServer(frame, latest_thumbnail_) : absl::OkStatus();
}

absl::Status Agent::SendToServer(const Frame& frame, const Thumbnail& thumbnail) {
  Stream& stream = *stream_;
  if (!stream.last_sent || Moved(*stream.last_sent, thumbnail, rules_)) {
    stream.send_until = frame.captured + kSendAfterMotion;
  }
  const bool send = stream.wants_frames || frame.captured < stream.send_until;
  monitor_.CountFrame(send, Clock::now() - frame.captured, frame.captured - identical_since_);
  if (!send && frame.captured - stream.last_message < kUnchangedInterval) {
    guard_.Observe(occupied_, frame.captured);  // The last reply holds for this frame too.
    SaveGuard();
    return absl::OkStatus();
  }

  absl::StatusOr<Reply> reply;
  if (send) {
    ASSIGN_OR_RETURN(const Picture picture, converter_.ToPicture(frame, rules_));
    stream.last_sent = thumbnail;
    stream.picture_time = identical_since_;
    reply = stream.link->SendFrame(EncodeJpeg(picture));
  } else {
    reply = stream.link->SendUnchanged();
  }
  stream.last_message = frame.captured;
  stream_failed_ = !reply.ok();
  if (!reply.ok()) {
    DropServerLink(reply.status());
    return absl::OkStatus();
  }
  monitor_.Report("server", absl::OkStatus());
  stream.wants_frames = reply->wants_frames;
  occupied_ = reply->occupied;
  member_at_door_ = occupied_ && (reply->decision ? reply->match : member_at_door_);
  guard_.Observe(reply->occupied, frame.captured);
  ActOnDecision(*reply);
  SaveGuard();
  return absl::OkStatus();
}

void Agent::ActOnDecision(const Reply& reply) {
  if (!reply.decision) return;
  const DoorEvent& event = *reply.decision;
  monitor_.CountDecision(event.decision);
  const bool unlock =
      reply.match && guard_.Allow(guard_file_.Pseudonym(event.person_id), stream_->last_message);
  SaveGuard();
  Log(door_.name, fmt::format("{}{}{} (audit event {})", event.decision,
                              event.reason.empty() ? "" : " ", event.reason, event.event_id));
  if (unlock) return unlocker_.Unlock(event, stream_->picture_time);
  if (reply.match) {
    monitor_.CountRepeatedMatch();
    Log(door_.name, "No second unlock: this person has not been seen to leave.");
  }
  unlocker_.Notify(event);
}

// A failure is only logged, since a full disk must not keep a member out.
void Agent::SaveGuard() {
  if (const absl::Status status = guard_file_.Save(guard_); !status.ok()) {
    Log(door_.name, "A restart would forget this unlock. " + std::string(status.message()));
  }
}

void Agent::CloseStream() {
  if (!stream_) return;
  const absl::StatusOr<Reply> reply = stream_->link->Close();
  reply.ok() ? ActOnDecision(*reply) : DropServerLink(reply.status());
}

}  // namespace lintel::door
