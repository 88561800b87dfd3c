#include "tools/eval/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace lintel::eval {

Progress::Progress(std::string label, size_t steps)
    : label_(std::move(label)),
      steps_(std::max<size_t>(steps, 1)),
      shown_(isatty(STDERR_FILENO) == 1) {
  Draw();
}

Progress::~Progress() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::Step() {
  const std::scoped_lock lock(mutex_);
  ++done_;
  if (100 * done_ / steps_ != 100 * (done_ - 1) / steps_) Draw();
}

void Progress::Draw() const {
  constexpr size_t kWidth = 30;
  if (!shown_) return;
  fmt::print(stderr, "\r[{:<{}}] {:3}% {}", std::string(kWidth * done_ / steps_, '#'), kWidth,
             100 * done_ / steps_, label_);
}

}  // namespace lintel::eval
