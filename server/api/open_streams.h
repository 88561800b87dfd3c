#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "core/site/engine.h"

namespace lintel {

class Call;

// The streams that are open, which a revocation or a stop must end. Thread-safe.
class OpenStreams {
 public:
  // Fails past the limits on streams.
  absl::Status Add(const std::shared_ptr<Call>& call);
  void Remove(const std::shared_ptr<Call>& call);
  // Ends the streams whose token has been revoked or has expired.
  void EndUnauthorized(const Engine& engine);
  // Ends every stream, and refuses new ones from now on.
  void EndAll();
  // Calls each stream's OnTimer.
  void RunTimers();
  // How many streams of frames each token has, if any.
  std::map<RecordNumber, int> CountCameras();

 private:
  std::set<std::shared_ptr<Call>> Snapshot();

  std::mutex mutex_;
  std::set<std::shared_ptr<Call>> calls_;
  bool stopping_ = false;
};

}  // namespace lintel
