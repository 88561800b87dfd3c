#include "client/door/check.h"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <thread>

#include "client/door/server_link.h"
#include "client/door/unlocker.h"
#include "client/door/video/camera.h"
#include "client/text/printable.h"
#include "core/base/files.h"

namespace lintel::door {
namespace {

constexpr Span kCheckTimeout = std::chrono::seconds(15);
constexpr Span kTimeToMeasure = std::chrono::seconds(2);
constexpr Span kTryInterval = std::chrono::milliseconds(500);
constexpr double kFewestFramesASecond = 8;
constexpr Span kLongestDelay = std::chrono::milliseconds(300);
// Limits on mean brightness and chroma, of 255. They judge the picture when the server found no
// face to judge.
constexpr double kDarkScene = 30;
constexpr double kBrightScene = 225;
constexpr double kGreyScene = 2;

using Colour = std::array<uint8_t, 3>;
constexpr Colour kBlue = {0, 120, 255};
constexpr Colour kGreen = {0, 200, 0};
constexpr Colour kRed = {230, 0, 0};

// Prints the report line by line, and remembers whether any line was WRONG.
class Findings {
 public:
  void Add(bool fine, const std::string& topic, const std::string& text) {
    all_fine_ &= fine;
    fmt::print("{:<5} {:<8} {}\n", fine ? "ok" : "WRONG", topic, Printable(text));
    std::fflush(stdout);
  }
  void Add(const std::string& topic, const absl::Status& status, const std::string& text_if_fine) {
    Add(status.ok(), topic, status.ok() ? text_if_fine : std::string(status.message()));
  }
  bool all_fine() const { return all_fine_; }

 private:
  bool all_fine_ = true;
};

// The best picture seen, with its reply and the timings. Best is a face at the door, or else the
// largest face.
struct Sample {
  Picture picture;
  std::optional<Reply> reply;
  std::optional<Area> face;  // In shares of the picture.
  absl::Status server;
  double frames_a_second = 0;
  Span frame_age{}, round_trip = Span::max();
};

bool AtTheDoor(const std::optional<Area>& face, const ViewRules& rules) {
  return face && face->height() >= rules.min_face_height && rules.zone.HoldsCentreOf(*face);
}

void IdentifyAndKeepBest(Picture picture, ServerLink& link, const ViewRules& rules, Sample& best) {
  const Instant start = Clock::now();
  const absl::StatusOr<Reply> reply = link.Identify(EncodeJpeg(picture));
  best.server = reply.status();
  if (!reply.ok()) return;
  best.round_trip = std::min(best.round_trip, Clock::now() - start);
  std::optional<Area> face = reply->face;
  if (face) {
    face = {face->left / picture.width, face->top / picture.height, face->right / picture.width,
            face->bottom / picture.height};
  }
  if (best.face && !AtTheDoor(face, rules) && (!face || face->height() < best.face->height())) {
    return;
  }
  best.picture = std::move(picture);
  best.reply = *reply;
  best.face = face;
}

// Watches until a face is at the door, or the time is up.
absl::StatusOr<Sample> WatchForAFace(const Source& source, ServerLink& link,
                                     const absl::StatusOr<ViewRules>& fetched, double seconds) {
  const ViewRules rules = fetched.value_or(ViewRules());
  Camera camera(source);
  std::optional<Frame> frame;
  for (const Instant limit = Clock::now() + kCheckTimeout; !frame;) {
    RETURN_IF_ERROR(camera.Ending().value_or(camera.Health().value_or(absl::OkStatus())));
    if (Clock::now() > limit || camera.Ending()) {
      return absl::UnavailableError("No picture came. Set a key frame each second.");
    }
    frame = camera.Take(Clock::now() + kTryInterval);
  }

  FrameConverter converter;
  Sample sample{.server = fetched.status()};
  const Instant start = Clock::now();
  const int64_t frames_before = camera.counts().frames;
  std::vector<Span> ages;
  for (Instant next_try = start;; frame = camera.Take(Clock::now() + kTryInterval)) {
    if (frame) ages.push_back(Clock::now() - frame->captured);
    if (frame && Clock::now() >= next_try && !AtTheDoor(sample.face, rules)) {
      ASSIGN_OR_RETURN(Picture picture, converter.ToPicture(*frame, rules));
      if (!sample.reply) sample.picture = picture;
      if (sample.server.ok()) IdentifyAndKeepBest(std::move(picture), link, rules, sample);
      next_try = Clock::now() + kTryInterval;
    }
    const Span watched = Clock::now() - start;
    const bool done =
        AtTheDoor(sample.face, rules) || !sample.server.ok() || Seconds(watched) >= seconds;
    if (camera.Ending() || (done && watched >= kTimeToMeasure)) break;
    RETURN_IF_ERROR(camera.Health().value_or(absl::OkStatus()));
  }
  sample.frames_a_second =
      static_cast<double>(camera.counts().frames - frames_before) / Seconds(Clock::now() - start);
  std::ranges::sort(ages);
  sample.frame_age = ages[ages.size() * 9 / 10];
  return sample;
}

void ReportTiming(const Sample& sample, Findings& findings) {
  const bool enough = sample.frames_a_second >= kFewestFramesASecond;
  findings.Add(enough, "camera",
               fmt::format("{:.0f} frames a second, sent as {} x {}.{}", sample.frames_a_second,
                           sample.picture.width, sample.picture.height,
                           enough ? "" : " A decision takes three: set 15 or more."));
  if (!sample.reply) return;
  const bool quick = sample.frame_age + sample.round_trip <= kLongestDelay;
  findings.Add(quick, "delay",
               fmt::format("Frames wait {:.0f} ms, and the server answers in {:.0f} ms.{}",
                           1000 * Seconds(sample.frame_age), 1000 * Seconds(sample.round_trip),
                           quick ? "" : " Use a wired network, a smaller stream or a faster CPU."));
}

void ReportScene(const Picture& picture, Findings& findings) {
  double level = 0;
  double chroma = 0;
  const double pixels = static_cast<double>(picture.width) * picture.height;
  for (size_t i = 0; i < picture.rgb.size(); i += 3) {
    const auto [least, most] =
        std::minmax({picture.rgb[i], picture.rgb[i + 1], picture.rgb[i + 2]});
    level += (least + most) / (2 * pixels);
    chroma += (most - least) / pixels;
  }
  if (level < kDarkScene) findings.Add(false, "light", "The picture is dark. Add light.");
  if (level > kBrightScene) {
    findings.Add(false, "light", "The picture is burnt out. Lower the camera's exposure.");
  }
  if (chroma < kGreyScene) {
    findings.Add(false, "colours", "The picture is grey. Turn the camera's night mode off.");
  }
}

void ReportFace(const Sample& sample, const ViewRules& rules, Findings& findings) {
  if (!sample.face) {
    findings.Add(false, "face",
                 "None was found. Stand at the door and look at the camera. If the picture lies "
                 "on its side, give camera-rotate.");
    return ReportScene(sample.picture, findings);
  }
  const bool large = sample.face->height() >= rules.min_face_height;
  findings.Add(
      large, "size",
      fmt::format("The face is {:.0f} pixels, {:.2f} of the height. This door needs {:.2f}.{}",
                  sample.face->height() * sample.picture.height, sample.face->height(),
                  rules.min_face_height,
                  large ? "" : " Zoom in, or lower it with `lintel door set --min-face`."));
  const bool inside = rules.zone.HoldsCentreOf(*sample.face);
  findings.Add(inside, "zone",
               inside ? "The face is in the zone."
                      : "The face is outside the zone. Aim the camera, or move the zone with "
                        "`lintel door set --zone`.");

  const DoorEvent event = sample.reply->decision.value_or(DoorEvent());
  const bool refused = event.decision == "LOW_QUALITY" || event.decision == "NOT_LIVE" ||
                       event.decision == "MULTIPLE_FACES";
  const std::string flaw =
      sample.reply->advice.empty() && refused ? event.reason : sample.reply->advice;
  if (flaw.empty()) {
    return findings.Add(true, "picture",
                        fmt::format("Its light and colours will do. The server says {}{}{}.",
                                    event.decision, event.reason.empty() ? "" : " ", event.reason));
  }
  std::string topic = "picture";
  if (flaw == "TOO_DARK" || flaw == "TOO_BRIGHT") topic = "light";
  if (flaw == "GREY_IMAGE" || flaw == "WRONG_COLOURS") topic = "colours";
  findings.Add(false, topic, flaw + ". " + sample.reply->remedy);
}

void DrawBox(Picture& picture, const Area& area, Colour colour) {
  const int line = std::max(2, picture.height / 200);
  const auto pixel = [](double share, int side) {
    return std::clamp(static_cast<int>(share * side), 0, side);
  };
  const int left = pixel(area.left, picture.width);
  const int right = pixel(area.right, picture.width);
  const int top = pixel(area.top, picture.height);
  const int bottom = pixel(area.bottom, picture.height);
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      if (std::min({x - left, right - 1 - x, y - top, bottom - 1 - y}) >= line) continue;
      std::ranges::copy(colour, &picture.rgb[3 * (y * picture.width + x)]);
    }
  }
}

// Saves the picture with boxes for the zone, for the smallest allowed face, in the zone's corner,
// and for the face that was found.
absl::Status SavePicture(Sample sample, const ViewRules& rules, const std::string& path) {
  Picture& picture = sample.picture;
  const Area& zone = rules.zone;
  const double side = rules.min_face_height;
  DrawBox(picture, zone, kBlue);
  DrawBox(picture,
          {zone.left, zone.top, zone.left + side * picture.height / picture.width, zone.top + side},
          kBlue);
  if (sample.face) DrawBox(picture, *sample.face, AtTheDoor(sample.face, rules) ? kGreen : kRed);
  return WritePrivateFile(path, EncodeJpeg(picture));
}

void CheckLock(Lock& lock, const DoorConfig& door, const CheckOptions& options,
               Findings& findings) {
  const Instant limit = Clock::now() + std::chrono::seconds(5);
  while (!lock.Health().ok() && Clock::now() < limit) std::this_thread::sleep_for(kTryInterval);
  if (!options.pulse || !lock.Unlocks()) {
    return findings.Add(
        lock.Kind(), lock.Health(),
        lock.Unlocks() ? "No fault is known. --pulse tries it." : "No fault is known.");
  }
  DoorEvent pulse{.door = door.name, .event_id = "check", .decision = "MATCH", .time = absl::Now()};
  if (!options.card.empty()) pulse.cards = {options.card};
  findings.Add(lock.Kind(), lock.Unlock(pulse, Clock::now() + kUnlockDeadline), "It was pulsed.");
}

}  // namespace

absl::StatusOr<bool> CheckDoor(const DoorConfig& door, const CheckOptions& options) {
  ASSIGN_OR_RETURN(const auto link, ServerLink::Open(door, kCheckTimeout));
  ASSIGN_OR_RETURN(const auto locks, OpenLocks(door.name, door.settings));
  if (options.pulse && std::ranges::none_of(locks, &Lock::Unlocks)) {
    return absl::InvalidArgumentError("--pulse needs a lock, such as unlock-url.");
  }
  Findings findings;
  const absl::StatusOr<ViewRules> fetched = link->FetchRules();
  const ViewRules rules = fetched.value_or(ViewRules());
  const absl::StatusOr<Sample> sample = WatchForAFace(door.camera, *link, fetched, options.seconds);
  findings.Add("server", sample.ok() ? sample->server : fetched.status(), "It takes the token.");
  if (sample.ok()) {
    ReportTiming(*sample, findings);
    sample->reply ? ReportFace(*sample, rules, findings) : ReportScene(sample->picture, findings);
  } else {
    findings.Add("camera", sample.status(), "");
  }
  for (const auto& lock : locks) CheckLock(*lock, door, options, findings);
  if (sample.ok()) {
    RETURN_IF_ERROR(SavePicture(*sample, rules, options.output));
    fmt::print(
        "Saved {}. The zone is blue, and the box in its corner is the smallest face that counts.\n",
        Printable(options.output));
  }
  return findings.all_fine();
}

}  // namespace lintel::door
