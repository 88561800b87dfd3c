#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "core/base/types.h"

namespace lintel {

class Call;

// Lets only a few requests with images be read at once. A request's size is unknown until it has
// come, and a transport whose buffers are full drops anybody's connection. Thread-safe.
//
// Each token may always have one upload under way. Its further ones wait, unread, while four are
// under way over all tokens. An upload whose client sends nothing does not count.
class UploadTurns {
 public:
  explicit UploadTurns(size_t max_waiting_per_token);

  // Leads to Call::BeginUpload, now or later. False if too many of the token's calls wait.
  [[nodiscard]] bool Add(const std::shared_ptr<Call>& call);
  // Call it when the request has arrived or the call is over. True if it was still waiting to be
  // read.
  bool Remove(const Call& call);

 private:
  struct Upload {
    std::shared_ptr<Call> call;
    std::chrono::steady_clock::time_point start;
    bool silent = false;
  };
  struct TokenUploads {
    // How many are being read and are not silent.
    size_t Active() const;

    std::list<Upload> reading, waiting;
  };

  // Releases the lock, since it calls the transport.
  void BeginDueUploads(std::unique_lock<std::mutex>& lock);
  void WatchForSilence(const std::stop_token& stop);

  const size_t max_waiting_;
  std::mutex mutex_;
  std::map<RecordNumber, TokenUploads> by_token_;
  std::jthread watcher_;  // Last, because its destructor waits for it.
};

}  // namespace lintel
