#include "tools/eval/verdict.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

namespace lintel::eval {
namespace {

constexpr double kLeastMembersAdmitted = 0.95;
constexpr double kMostPrintsPassed = 0.005;
// With none admitted in 3 / rate tries, the true rate is lower with 95% confidence.
constexpr double kTriesToConfirm = 3;

std::string Headline(const DoorTotals& t) {
  if (t.strangers_admitted > t.rate * t.stranger_tries || t.misnamed > t.rate * t.member_tries) {
    return "NOT SAFE: the wrong people got in. Check that nobody is filed under two names; then "
           "mend the camera, or give the gallery a stricter rate.";
  }
  if (t.prints_passed > kMostPrintsPassed * t.prints) {
    return t.liveness ? "NOT SAFE: prints passed for live faces. Mend the camera's light and "
                        "colours, or ask for a card as well."
                      : "NOT SAFE: with liveness off, prints open the door.";
  }
  if (t.member_tries == 0) {
    return "UNTESTED: no frame shows a member. Name each folder of frames as its person's badge.";
  }
  if (t.members_admitted < kLeastMembersAdmitted * t.member_tries) {
    return "NOT READY: too many members are turned away. The tables say why.";
  }
  if (t.stranger_tries == 0) return "UNTESTED: members get in, but no stranger tried. Add people.";
  if (t.stranger_tries * t.rate < kTriesToConfirm) {
    return fmt::format(
        "GOOD SO FAR: members get in and strangers stay out, but confirming the rate takes {:.0f} "
        "strangers' tries.",
        kTriesToConfirm / t.rate);
  }
  return "GOOD: members get in and strangers stay out.";
}

std::string Count(size_t part, size_t whole, int decimals) {
  const double per_cent = whole == 0 ? 0 : 100.0 * part / whole;
  return fmt::format("{} of {} ({:.{}f}%)", part, whole, per_cent, decimals);
}

}  // namespace

std::vector<std::string> DoorVerdict(const DoorTotals& totals) {
  const std::string prints =
      totals.prints == 0
          ? "No prints were tried."
          : fmt::format("Prints passed: {}.", Count(totals.prints_passed, totals.prints, 1));
  return {Headline(totals),
          fmt::format("Tried on {:%Y-%m-%d}, with liveness {}.", fmt::localtime(std::time(nullptr)),
                      totals.liveness ? "on" : "off"),
          fmt::format("Members admitted: {}. Taken for somebody else: {}.",
                      Count(totals.members_admitted, totals.member_tries, 1), totals.misnamed),
          fmt::format("Strangers admitted: {}, where {:g}% are allowed. {}",
                      Count(totals.strangers_admitted, totals.stranger_tries, 2), 100 * totals.rate,
                      prints)};
}

}  // namespace lintel::eval
