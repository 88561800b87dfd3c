#include "client/door/motion.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lintel::door {
namespace {

constexpr int kRows = Thumbnail::kRows;
// A cell has changed if its brightness moves by more than this. Sensor noise of 15 levels a pixel
// moves a cell's mean of 64 samples by under 3.
constexpr float kChangedLevels = 8;
// Changed rows are counted within a sliding square of this many cells: a face of the default size.
constexpr int kWindow = 8;
// This many changed rows in a window are motion. The time that a camera prints on its picture is
// one line of text, which spans fewer.
constexpr int kRowsOfAPerson = 5;
// Where faces are as small as that text, fewer rows must do. They then count only outside this many
// rows at the top and the bottom, where cameras print their captions.
constexpr int kCaptionRows = 6;
constexpr uint64_t kInnerRows = ((uint64_t{1} << (kRows - 2 * kCaptionRows)) - 1) << kCaptionRows;

}  // namespace

bool Moved(const Thumbnail& before, const Thumbnail& now, const ViewRules& rules) {
  if (before.columns != now.columns) return true;
  // The zone bounds only a face's centre, so it is widened by one face on each side.
  const double face_cells = rules.min_face_height * kRows;
  const auto cell = [&](double share, int cells, int side) {
    return std::clamp(static_cast<int>(std::lround(share * cells + side * face_cells)), 0, cells);
  };
  const int left = cell(rules.zone.left, now.columns, -1);
  const int right = cell(rules.zone.right, now.columns, 1);
  const int top = cell(rules.zone.top, kRows, -1);
  const int bottom = cell(rules.zone.bottom, kRows, 1);

  std::vector<uint64_t> changed_rows(now.columns + kWindow);  // By column, a bit for each row.
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const int i = y * now.columns + x;
      if (std::abs(now.cells[i] - before.cells[i]) > kChangedLevels) {
        changed_rows[x] |= uint64_t{1} << y;
      }
    }
  }

  const int rows_of_a_face = std::max(2, static_cast<int>(std::lround(0.6 * face_cells)));
  for (int x = left; x < right; ++x) {
    uint64_t strip = 0;
    for (int i = 0; i < kWindow; ++i) strip |= changed_rows[x + i];
    for (int y = top; y < bottom; ++y) {
      const uint64_t window = strip & (((uint64_t{1} << kWindow) - 1) << y);
      if (std::popcount(window) >= kRowsOfAPerson ||
          std::popcount(window & kInnerRows) >= rows_of_a_face) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace lintel::door
