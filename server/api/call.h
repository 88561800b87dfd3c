#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/api/runtime.h"
#include "server/api/transport.h"

namespace lintel {

// How much of the site an RPC touches, and so which restricted tokens may not call it.
enum class Scope {
  kWithinReach,   // It keeps to the token's galleries and people.
  kWholeGallery,  // Closed to confined tokens.
  kWholeServer,   // Closed to confined tokens, and to tokens that are bound to galleries.
};

// Who may call an RPC, and the lane in which its handler starts.
struct Policy {
  std::vector<Role> roles;  // Besides admin.
  Lane lane = Lane::kInline;
  Scope scope = Scope::kWithinReach;
};

// One RPC from arrival to status: the one gate for authentication, limits, errors, audit of
// refusals and metrics, whatever the transport. A call that is refused, for its token or for a full
// queue, is refused before its request is read.
//
// The transport's callbacks and the lanes' steps come on any thread. Each queued step holds the
// call alive, so it may outlive its transport.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Runtime& runtime, const google::protobuf::MethodDescriptor& method, const Policy& policy,
       Transport& transport);
  virtual ~Call() = default;

  // For the transport, which holds the call until OnClosed.
  void Start();
  // `incoming` is empty if the client has no more to send.
  virtual void OnRequest(std::optional<Incoming> incoming) = 0;
  virtual void OnReplySent(bool ok) = 0;
  void OnCancel();
  void OnClosed();
  // A few times a second, for a stream that is open.
  virtual void OnTimer() {}

  // For UploadTurns. BeginUpload starts reading the request, and UploadedBytes is what the call's
  // connection has received since.
  void BeginUpload();
  uint64_t UploadedBytes();

  // Runs `step` in a lane, unless the caller has gone by then. If it fails or finds no room, the
  // call ends with that error. `bytes` is the memory that the step holds. A `continuation` goes on
  // with work that was accepted earlier, and always finds room.
  using Step = std::function<absl::Status()>;
  void Then(Lane lane, size_t bytes, Step step, bool continuation = false);
  // As Then, in the refit lane, which is shared between galleries and not between tokens.
  void ThenRefit(RecordNumber gallery, Step step);

  // Sends the call's status, after `reply` if there is one. Safe on any thread. Only the first End
  // counts.
  void End(const absl::Status& status, const Message* reply = nullptr);

  // Fails once the call has ended, been cancelled or passed its deadline.
  absl::Status CheckWanted() const;
  // Counts one search against a door's rate.
  absl::Status ChargeSearch();

  const Policy& policy() const { return policy_; }
  Runtime& runtime() const { return runtime_; }
  Engine& engine() const { return runtime_.engine; }
  Metrics& metrics() const { return runtime_.metrics; }
  const std::shared_ptr<const Token>& token() const { return token_; }

 protected:
  // These do nothing after End. One read and one write may be under way at a time.
  void Read();
  bool Write(const Message& message);
  void Cancel();

  // Gives up the call's place in UploadTurns. True if it was still waiting to be read.
  bool EndUpload();

  absl::Status Parse(const Incoming& incoming, Message& request) const;
  // Fills in the default gallery, and checks that the token reaches the one that is named.
  absl::Status CheckGallery(Message& request) const;

  const google::protobuf::MethodDescriptor& method_;
  const Policy& policy_;

 private:
  absl::Status Authorize(std::string_view secret);
  absl::Status Admit();
  bool UploadsImages() const;
  // Queues `step` as `job`, which has its priority, owner and bytes set.
  void Submit(Lane lane, WorkerPool::Job job, Step step);
  void Run(const Step& step);
  void Report(const absl::Status& status);

  Runtime& runtime_;
  Transport& transport_;  // Gone once the call has ended.
  const std::chrono::system_clock::time_point deadline_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::shared_ptr<const Token> token_;

  // Held for each use of the transport, so that none comes after End.
  std::mutex end_mutex_;
  std::optional<uint64_t> received_before_;  // The connection's byte count when the upload began.
  std::atomic<bool> ended_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace lintel
