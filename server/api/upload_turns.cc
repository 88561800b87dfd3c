#include "server/api/upload_turns.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "server/api/call.h"

namespace lintel {
namespace {

constexpr size_t kUploadsAtOnce = 4;
// An upload is silent if, after this long, its connection has brought less than this.
constexpr std::chrono::milliseconds kSilenceTimeout(250);
constexpr uint64_t kLeastUploadBytes = uint64_t{128} << 10;

}  // namespace

size_t UploadTurns::TokenUploads::Active() const {
  return std::ranges::count(reading, false, &Upload::silent);
}

UploadTurns::UploadTurns(size_t max_waiting_per_token)
    : max_waiting_(max_waiting_per_token),
      watcher_(std::bind_front(&UploadTurns::WatchForSilence, this)) {}

bool UploadTurns::Add(const std::shared_ptr<Call>& call) {
  std::unique_lock lock(mutex_);
  TokenUploads& uploads = by_token_[call->token()->number];
  if (uploads.waiting.size() >= max_waiting_) return false;
  uploads.waiting.push_back({call});
  BeginDueUploads(lock);
  return true;
}

bool UploadTurns::Remove(const Call& call) {
  std::unique_lock lock(mutex_);
  const auto found = by_token_.find(call.token()->number);
  if (found == by_token_.end()) return false;
  TokenUploads& uploads = found->second;
  const auto is_this_call = [&](const Upload& upload) { return upload.call.get() == &call; };
  const bool waited =
      uploads.reading.remove_if(is_this_call) == 0 && uploads.waiting.remove_if(is_this_call) > 0;
  if (uploads.reading.empty() && uploads.waiting.empty()) by_token_.erase(found);
  BeginDueUploads(lock);
  return waited;
}

void UploadTurns::BeginDueUploads(std::unique_lock<std::mutex>& lock) {
  std::vector<std::shared_ptr<Call>> due;
  while (true) {
    size_t active = 0;
    TokenUploads* next = nullptr;
    for (auto& [token, uploads] : by_token_) {
      active += uploads.Active();
      if (!uploads.waiting.empty() && (next == nullptr || uploads.Active() < next->Active()))
        next = &uploads;
    }
    if (next == nullptr || (next->Active() > 0 && active >= kUploadsAtOnce)) break;
    next->reading.splice(next->reading.end(), next->waiting, next->waiting.begin());
    next->reading.back().start = std::chrono::steady_clock::now();
    due.push_back(next->reading.back().call);
  }
  lock.unlock();
  for (const std::shared_ptr<Call>& call : due) call->BeginUpload();
}

void UploadTurns::WatchForSilence(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  const auto has_waiting = [](const auto& entry) { return !entry.second.waiting.empty(); };
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    stopped.wait_for(lock, stop, kSilenceTimeout / 2, [] { return false; });
    if (std::ranges::none_of(by_token_, has_waiting)) continue;
    const auto now = std::chrono::steady_clock::now();
    for (auto& [token, uploads] : by_token_) {
      for (Upload& upload : uploads.reading) {
        upload.silent = now - upload.start >= kSilenceTimeout &&
                        upload.call->UploadedBytes() < kLeastUploadBytes;
      }
    }
    BeginDueUploads(lock);
  }
}

}  // namespace lintel
