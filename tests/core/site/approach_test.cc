#include "core/door/approach.h"

#include <gmock/gmock.h>

#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

using std::chrono::milliseconds;

constexpr Box kFrame{0, 0, 1920, 1080};

// Plays a camera, a character a frame, and writes under each frame what was judged there.
//   Faces:  A and B are members, and S a stranger. d is too dark to read, g not live for glare, and
//           p is a print of A, and a barely passes for A. None of these moves unless told.
//   Others: _ no face, m several, = unchanged, . a silence, | the caller's end.
//   Moves:  + comes 15% nearer, - goes as far back, > steps aside by a third of a face, # jumps
//           across the frame, ! turns liveness on. They take no frame.
//   Judged: the number of frames searched, or D too dark, P a print, G glare, M several, T too
//   brief.
class Camera {
 public:
  std::string Play(std::string_view frames) {
    std::string judged;
    for (const char frame : frames) judged += Move(frame) ? ' ' : Letter(Show(frame));
    return judged;
  }

  ApproachTracker tracker;
  DoorRules rules;
  Box box{800, 400, 200, 240};
  milliseconds frame_time{100};
  double rate_spent = 0;

 private:
  bool Move(char move) {
    if (move == '+') box.height = box.height * 115 / 100;
    if (move == '-') box.height = box.height * 100 / 115;
    if (move == '>') box.x += box.height / 3;
    if (move == '#') box.x = kFrame.width - box.x - 3 * box.height;
    if (move == '!') liveness_ = LivenessCheck::kPassed;
    box.width = box.height * 5 / 6;
    return std::string_view("+->#!").find(move) != std::string_view::npos;
  }

  std::vector<Approach> Show(char frame) {
    time_ += frame == '.' ? milliseconds(2100) : frame == '=' ? milliseconds(1000) : frame_time;
    if (frame == '.') return tracker.CheckSilence(time_);
    if (frame == '=') return tracker.AddUnchanged(time_);
    if (frame == '|') return tracker.End(time_);
    std::vector<Approach> due = tracker.Add(Read(frame, tracker.BeginFrame(rules, time_)));
    if (!due.empty() && !due.back().templates.empty()) {
      rate_spent += due.back().rate_share;
      tracker.Learn(frame == 'S' ? Refusal::kUnknownFace : Refusal::kNone);
    }
    return due;
  }

  // Makes the probe that a Reader would return for this frame.
  Probe Read(char frame, Doorway& doorway) {
    static Site site(InstalledModels());
    if (frame == 'm') return {site.gallery(), {.refusal = Refusal::kMultipleFaces}};
    const bool fails = frame == 'p' || frame == 'g';
    Reading reading{.refusal = frame == 'd' ? Refusal::kTooDark : Refusal::kNone,
                    .features = site.Face(frame == 'B' || frame == 'S' ? frame : 'A', ++shots_),
                    .box = box};
    if (frame == '_' || doorway.PlaceOf(box, kFrame) != Doorway::Place::kAtDoor ||
        (doorway.MayBePicture(box) && doorway.IsPicture(reading))) {
      return {site.gallery(), {.refusal = Refusal::kNoFace}};
    }
    if (frame == 'd') reading.features.clear();
    reading.live = !fails && frame != 'd' && liveness_ == LivenessCheck::kPassed;
    reading.surely_live = reading.live && frame != 'a';
    reading.liveness_checked = reading.live;
    if (!fails) return {site.gallery(), reading, liveness_};
    reading.refusal = frame == 'p' ? Refusal::kSpoofSuspected : Refusal::kTooBright;
    reading.liveness_checked = true;
    reading.suspect = std::exchange(reading.features, {});
    return {site.gallery(), reading, LivenessCheck::kFailed};
  }

  static char Letter(const std::vector<Approach>& due) {
    static const std::map<Refusal, char> letters = {{Refusal::kTooDark, 'D'},
                                                    {Refusal::kSpoofSuspected, 'P'},
                                                    {Refusal::kApproachTooBrief, 'T'},
                                                    {Refusal::kMultipleFaces, 'M'},
                                                    {Refusal::kTooBright, 'G'}};
    if (due.empty()) return ' ';
    const Refusal refusal = due.back().probe.reading.refusal;
    if (refusal != Refusal::kNone) return letters.at(refusal);
    return static_cast<char>('0' + due.back().templates.size());
  }

  Duration time_ = std::chrono::hours(1);
  LivenessCheck liveness_ = LivenessCheck::kOff;
  int shots_ = 0;
};

void ExpectTimelines(const std::vector<std::pair<const char*, const char*>>& timelines) {
  for (const auto& [frames, judged] : timelines) EXPECT_EQ(Camera().Play(frames), judged) << frames;
}

// clang-format off
TEST(ApproachTracker, JudgesEachApproachOnce) {
  SKIP_WITHOUT_EMBEDDER();
  ExpectTimelines({
      // However long somebody stays, blinks out of view, dims or comes nearer.
      {"AAAAAAA__AAAddAAA+A+A+AAA|",
       "  3                       "},
      // Also if they stand still for a minute, and then move.
      {"AAA============================================================A+A>A>AAA",
       "  3                                                                     "},
      // They come back, pause, or the caller says so.
      {"AAA___AAA.AAA|AAA",
       "  3     3   3   3"},
      // The next person in the queue, with no gap. Turns in front give the first no second answer.
      {"AAABABBABBBBBB",
       "  3   3       "},
      // Two people's frames are never averaged.
      {"AABBB",
       "    3"},
      // Frames from before liveness was turned on do not count.
      {"AA!AAA",
       "     3"}});
}

TEST(ApproachTracker, EveryApproachEndsWithAnAnswer) {
  SKIP_WITHOUT_EMBEDDER();
  ExpectTimelines({
      // Poor frames wait for better ones, and are the verdict if none come.
      {"ddAdAA___dd___d|d=====",
       "     3       D D     D"},
      // Nobody is admitted after they have left.
      {"AA___A_|A.|Add|A.A",
       "    T  T T    D T "},
      // Nor on old frames of a scene that is said to be unchanged.
      {"AA===|",
       "     T"},
      // Cut short while still there.
      {"A|AA|___|",
       " 1  2    "}});
}

TEST(ApproachTracker, APrintCannotWaitForLuckyFrames) {
  SKIP_WITHOUT_EMBEDDER();
  ExpectTimelines({
      // One false alarm is forgiven.
      {"pApAAAA___ApAA|pA|",
       "  P          3   T"},
      {"gAgAAA",
       "  G   "},
      // Nor can it follow somebody in, or be carried sideways.
      {"BBBpApAAA>A>A>A>AAA",
       "  3  P             "},
      // Coming nearer earns two more tries, and no third.
      {"pp+p+ppp+p++ppp+p++pAAAA",
       " P    P      P          "},
      // On those, barely passing does not do, unless the picture was to blame.
      {"!pp+p+aaaa+a++AAA",
       "  P    P        3"},
      {"!gg+g+aaa",
       "  G     3"}});
}

TEST(ApproachTracker, APosterIsRefusedOnceAndThenPassedOver) {
  SKIP_WITHOUT_EMBEDDER();
  ExpectTimelines({
      // Others are judged, in front of it too, and so is the person whom it shows.
      {"ppppBBBppp#AAAAA#pppp",
       " P    3      3       "},
      // One that has hung for a while is remembered while it is hidden, and through a silence.
      {"pp==============================p_____ppp.ppp",
       " P                                           "}});
}

TEST(ApproachTracker, OnlyWhoeverHasComeToTheDoorIsJudged) {
  SKIP_WITHOUT_EMBEDDER();
  ExpectTimelines({
      // From down the corridor. Swaying at the edge of the door's size is no new approach.
      {"----AAAA+AAAA++AAA-AAAA+AAA",
       "                 3         "},
      // Walking past, and then stopping.
      {"A>A>A>A>A___A>A>A>AAA",
       "           T        3"},
      // Also through a camera that stalls and repeats frames.
      {"A>AA>AA>=A>AA___",
       "               T"}});
  Camera camera;
  camera.rules.zone.left = 0.5;
  EXPECT_EQ(camera.Play("AAAA>AAAA"),
                        "       3 ");
}

TEST(ApproachTracker, ABetterPictureEarnsAnotherTry) {
  SKIP_WITHOUT_EMBEDDER();
  ExpectTimelines({
      {"SSSSSS+SSS+SSSSSS",
       "  3          3   "},
      // The last try takes a longer step than the second.
      {"SSS++SSS++SSS+SSS",
       "  3    3        3"},
      {"d=====ddAAA",
       "     D    3"}});
}
// clang-format on

TEST(ApproachTracker, WhateverAStrangerDoesInViewSpendsAtMostTheGallerysRate) {
  SKIP_WITHOUT_EMBEDDER();
  std::mt19937 random(3);
  double most = 0;
  for (int approach = 0; approach < 200; ++approach) {
    Camera camera;
    for (int step = 0; step < 60; ++step) {
      const std::array<const char*, 6> moves = {"S", "S+S", "S-S+S", "S_S", "SdS", "S=S"};
      if (camera.box.height < 900) camera.Play(moves[random() % moves.size()]);
    }
    ASSERT_LE(camera.rate_spent, 1);
    most = std::max(most, camera.rate_spent);
  }
  EXPECT_EQ(most, 1);
}

TEST(ApproachTracker, APasserByIsNotSearchedAtAnyFrameRate) {
  SKIP_WITHOUT_EMBEDDER();
  for (const int rate : {10, 15, 25, 30}) {
    Camera camera;
    camera.frame_time = milliseconds(1000 / rate);
    for (camera.box.x = 0; camera.box.x < 1700; camera.box.x += 5 * camera.box.height / rate) {
      ASSERT_EQ(camera.Play("A"), " ") << rate;
    }
  }
}

TEST(ApproachTracker, ALiveStrangerWhoStandsStillIsNotTakenForAPoster) {
  SKIP_WITHOUT_EMBEDDER();
  Camera camera;
  camera.Play("!SSS====================");
  EXPECT_FALSE(camera.tracker.BeginFrame({}, {}).MayBePicture(camera.box));
}

TEST(ApproachTracker, TwoPostersKeepNobodysApproachGoing) {
  SKIP_WITHOUT_EMBEDDER();
  Camera camera;
  EXPECT_EQ(camera.Play("AAAmmmAAA"), "  3      ");
  EXPECT_THAT(camera.Play(std::string(140, 'm')), ::testing::ContainsRegex("^ *M *$"));
  EXPECT_FALSE(camera.tracker.Occupied());
  EXPECT_EQ(camera.Play("AAA"), "  3");
}

TEST(ApproachTracker, SaysWhenTheDoorIsOccupiedAndFramesAreWanted) {
  SKIP_WITHOUT_EMBEDDER();
  Camera camera;
  const auto after = [&](std::string_view frames) {
    camera.Play(frames);
    return std::pair(camera.tracker.Occupied(), camera.tracker.WantsFrames());
  };
  EXPECT_EQ(after("A"), std::pair(true, true));
  EXPECT_EQ(after("AA========"), std::pair(true, false));
  EXPECT_EQ(after("_"), std::pair(true, true));
  EXPECT_EQ(after("__"), std::pair(false, false));
  EXPECT_EQ(after("ppp"), std::pair(false, false));
}

}  // namespace
}  // namespace lintel::testing
