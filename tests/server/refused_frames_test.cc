#include "server/api/refused_frames.h"

#include <atomic>
#include <thread>

#include "core/access/doors.h"
#include "core/access/tokens.h"
#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

class RefusedFramesTest : public ::testing::Test {
 protected:
  RecordNumber NewDoor(const std::string& name) {
    Must(CreateToken(site.engine(), {},
                     {.name = name, .role = Role::kDoor, .rules = {.hold_refused_minutes = 5}}));
    return *site.engine().state()->live_token_numbers.Find(name);
  }

  Probe Read(RecordNumber by, size_t bytes = 100) {
    const std::string image(bytes, 'x');
    return {.gallery = site.gallery(),
            .liveness = LivenessCheck::kPassed,
            .frame = frames.CopyIfHeld(by, {}, {image})};
  }

  int64_t Refuse(RecordNumber by, const Probe& probe, Refusal refusal = Refusal::kUnknownFace) {
    frames.Hold(by, probe, {.refusal = refusal, .event_id = ++last_event});
    return last_event;
  }

  std::vector<RefusedFrame> Held() { return frames.List(site.gallery()->number); }
  bool IsHeld(int64_t event) { return frames.Find(site.gallery()->number, event).ok(); }

  Site site;
  std::atomic<Duration> uptime{};
  RefusedFrames frames{site.engine(), [this] { return uptime.load(); }};
  const RecordNumber door = NewDoor("door");
  int64_t last_event = 0;
};

TEST_F(RefusedFramesTest, AFrameLeavesMemoryOnTimeThoughNobodyAsks) {
  Refuse(door, Read(door));
  uptime = std::chrono::seconds(299);
  const std::weak_ptr<const SentFrame> image = Held().at(0).image;
  uptime = std::chrono::seconds(300);
  for (int i = 0; i < 3000 && !image.expired(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_TRUE(image.expired());
}

TEST_F(RefusedFramesTest, AShorterRuleHoldsAtOnceAndALongerOneOnlyForNewFrames) {
  const auto set_minutes = [&](int minutes) {
    Must(UpdateDoors(site.engine(), {}, {"door"},
                     [&](DoorRules& rules) { rules.hold_refused_minutes = minutes; }));
  };
  const int64_t first = Refuse(door, Read(door));
  set_minutes(15);
  const int64_t second = Refuse(door, Read(door));
  uptime = std::chrono::minutes(6);
  EXPECT_FALSE(IsHeld(first));
  EXPECT_TRUE(IsHeld(second));
  set_minutes(6);
  EXPECT_FALSE(IsHeld(second));
}

TEST_F(RefusedFramesTest, AFrameThatWasReadBeforeAnErasureIsNotHeldAfterIt) {
  Must(site.Enroll(1));
  const Probe before = Read(door);
  Must(site.Delete(1));
  EXPECT_FALSE(IsHeld(Refuse(door, before)));
  EXPECT_TRUE(IsHeld(Refuse(door, Read(door))));
}

TEST_F(RefusedFramesTest, AnErasureOnAnotherServerDropsThemToo) {
  Must(site.Enroll(1));
  const int64_t event = Refuse(door, Read(door));
  Must(DeletePerson(*Must(site.Open()), {}, Site::Target(1)));
  ASSERT_OK(site.engine().CatchUp());
  EXPECT_FALSE(IsHeld(event));
}

TEST_F(RefusedFramesTest, PoorFramesDoNotPushOutOneThatCanHelp) {
  const int64_t useful = Refuse(door, Read(door));
  for (int i = 0; i < 50; ++i) Refuse(door, Read(door), Refusal::kBlurred);
  EXPECT_EQ(Held().size(), RefusedFrames::kMaxFramesPerDoor);
  EXPECT_TRUE(IsHeld(useful));
  EXPECT_TRUE(IsHeld(last_event));
}

TEST_F(RefusedFramesTest, BusyDoorsStayWithinTheLimitsAndLeaveOthersTheirFrames) {
  const int64_t quiet = Refuse(door, Read(door));
  const RecordNumber large = NewDoor("large");
  EXPECT_FALSE(IsHeld(Refuse(large, Read(large, RefusedFrames::kMaxFrameBytes + 1))));
  for (int i = 0; i < 15; ++i) {
    EXPECT_TRUE(IsHeld(Refuse(large, Read(large, RefusedFrames::kMaxFrameBytes))));
  }
  EXPECT_EQ(Held().size(), RefusedFrames::kMaxHeldBytes / RefusedFrames::kMaxFrameBytes);
  for (int other = 0; other < 15; ++other) {
    const RecordNumber busy = NewDoor(fmt::format("busy-{}", other));
    for (int i = 0; i < 20; ++i) Refuse(busy, Read(busy));
  }
  EXPECT_EQ(Held().size(), RefusedFrames::kMaxFrames);
  EXPECT_TRUE(IsHeld(quiet));
}

TEST_F(RefusedFramesTest, CopiesThatStreamsKeepAreBoundedToo) {
  std::vector<Probe> kept;
  while (kept.size() < 20 && (kept.empty() || kept.back().frame)) {
    kept.push_back(Read(door, RefusedFrames::kMaxFrameBytes));
  }
  EXPECT_LE(kept.size(), 13);
  kept.clear();
  EXPECT_NE(Read(door, RefusedFrames::kMaxFrameBytes).frame, nullptr);
}

TEST_F(RefusedFramesTest, OnlyALiveFaceThatWasNotRecognisedIsEnrollable) {
  Gallery checking = *site.gallery();
  checking.record.options.liveness_required = true;
  using enum Refusal;
  for (int number = 1; number <= static_cast<int>(kOutsideHours); ++number) {
    const auto refusal = static_cast<Refusal>(number);
    const auto enrollable = [&](LivenessCheck liveness) {
      return RefusedFrame{.refusal = refusal, .liveness = liveness}.IsEnrollable(checking);
    };
    EXPECT_EQ(enrollable(LivenessCheck::kPassed), refusal == kUnknownFace ||
                                                      refusal == kTooCloseToCall ||
                                                      refusal == kNotTheClaimedPerson);
    EXPECT_FALSE(enrollable(LivenessCheck::kFailed));
    EXPECT_FALSE(enrollable(LivenessCheck::kNotPossible));
    EXPECT_FALSE(enrollable(LivenessCheck::kOff)) << "liveness has been turned on since";
  }
}

}  // namespace
}  // namespace lintel::testing
