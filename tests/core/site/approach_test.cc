#include "core/door/approach.h"

#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

// Plays a camera, a character a frame, and writes under each frame what was judged there.
//   Frames: A or B a usable face, _ none, d too dark, p a print, g not live for glare,
//           . a pause, | the caller's end.
//   Judged: the number of frames searched, or D too dark, P a print, G glare, T too brief.
std::string Play(std::string_view frames) {
  static Site site(InstalledModels());
  const std::map<char, Refusal> refusals = {{'_', Refusal::kNoFace},
                                            {'d', Refusal::kTooDark},
                                            {'p', Refusal::kSpoofSuspected},
                                            {'g', Refusal::kTooBright}};
  const std::map<Refusal, char> letters = {{Refusal::kTooDark, 'D'},
                                           {Refusal::kSpoofSuspected, 'P'},
                                           {Refusal::kApproachTooBrief, 'T'},
                                           {Refusal::kTooBright, 'G'}};
  ApproachTracker tracker;
  Time time = site.now;
  std::string judged;
  for (const char frame : frames) {
    time += std::chrono::milliseconds(frame == '.' ? 2100 : 100);
    std::optional<Approach> approach;
    if (frame == '|') {
      approach = tracker.End(time);
    } else if (refusals.contains(frame)) {
      const bool failed = frame == 'p' || frame == 'g';
      approach = tracker.Add({site.gallery(),
                              {.refusal = refusals.at(frame)},
                              failed ? LivenessCheck::kFailed : LivenessCheck::kNotPossible},
                             time);
    } else if (frame != '.') {
      const Template face = site.Face(frame, static_cast<int>(judged.size()));
      approach = tracker.Add({site.gallery(), {.features = face}}, time);
    }
    if (!approach) {
      judged += ' ';
    } else if (const Refusal refusal = approach->probe.reading.refusal; refusal != Refusal::kNone) {
      judged += letters.at(refusal);
    } else {
      judged += std::to_string(approach->templates.size());
    }
  }
  return judged;
}

TEST(ApproachTracker, APrintCannotWaitBehindAFaultOfThePicture) {
  SKIP_WITHOUT_EMBEDDER();
  EXPECT_EQ(Play("gAgAAA"), "  G   ");
}

TEST(ApproachTracker, JudgesEachApproachOnce) {
  SKIP_WITHOUT_EMBEDDER();
  // clang-format off
  for (const auto& [frames, judged] : std::vector<std::pair<const char*, const char*>>{
      // However long somebody stays, blinks out of view or dims.
      {"AAAAAAA__AAAddAAA|",
       "  3               "},
      // They come back, pause, or the caller says so.
      {"AAA___AAA.AAA|AAA",
       "  3     3   3   3"},
      // The next person in the queue, with no gap. A stray frame is nobody new.
      {"AAABABBABBBBBB",
       "  3       3   "},
      // Two people's frames are never averaged.
      {"AABBB",
       "    3"},
      // Poor frames wait for better ones, and are the verdict if none come.
      {"ddAdAA___dd___d|",
       "     3       D D"},
      // Nobody is admitted after they have left.
      {"AA___A_|A.|Add|A.A",
       "    T  T  T   D  T"},
      // Cut short while still there.
      {"A|AA|___|",
       " 1  2    "},
      // A print cannot wait for lucky frames, and one false alarm is forgiven.
      {"pApAAAA___ApAA|pA|",
       "  P          3   T"},
      // Nor can it follow somebody in, or hide behind its own first frame.
      {"AAApBpBBBBBB___AppBBB",
       "  3              P   "}}) {
    EXPECT_EQ(Play(frames), judged) << frames;
  }
  // clang-format on
}

}  // namespace
}  // namespace lintel::testing
