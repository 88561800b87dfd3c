#pragma once

#include <memory>
#include <mutex>

#include "core/door/approach.h"
#include "lintel/v1/face_service.pb.h"
#include "server/api/call.h"
#include "server/api/door_handlers.h"

namespace lintel {

// IdentifyStream. One frame is worked on and answered at a time, and only the newest waits behind
// it, so a slow server or client sees fewer frames, never old ones.
class IdentifyStream final : public Call {
 public:
  using Call::Call;
  // Audits the approaches that the end of the stream has cut off.
  ~IdentifyStream() override;

  void OnRequest(std::optional<Incoming> incoming) override;
  void OnReplySent(bool ok) override;
  void OnTimer() override;

 private:
  struct Frame {
    // The caller has taken `size` bytes from the budget `from`, and the destructor releases them.
    Frame(ByteBudget& from, RecordNumber owner, size_t size)
        : budget(from), token(owner), bytes(size) {}
    ~Frame() { budget.Release(token, bytes); }

    ByteBudget& budget;
    const RecordNumber token;
    const size_t bytes;
    v1::IdentifyStreamRequest request;
    Duration arrival;  // As Uptime() gives it.
    int dropped_before = 0;
  };

  // Parses a frame and makes it the waiting one, in place of any older.
  absl::Status Receive(const Incoming& incoming);
  // Starts the next piece of work, if none is under way.
  void Advance();
  absl::Status Answer(const Frame& frame);
  // The client has sent its last frame: decides any open approach, and ends the call.
  absl::Status Close();
  // Counts one frame against a door's rate.
  absl::Status ChargeFrame();
  // Gives the frame to the tracker, and returns the approaches that must now be judged. `guidance`
  // gets the face and the prompt.
  absl::StatusOr<std::vector<Approach>> Track(const Frame& frame, v1::IdentifyResponse& guidance);
  // Judges the `due` approaches, and hands `reply` the response, with the last decision in it if
  // there is one.
  using Replier = std::function<void(const v1::IdentifyStreamResponse&)>;
  absl::Status JudgeAndReply(std::vector<Approach> due, v1::IdentifyStreamResponse response,
                             Replier reply);
  // Audits an approach that was refused without a search. The next reply carries the decision.
  void RecordRefusal(Approach approach);

  DoorRequest door_;  // Set by the first frame.

  std::mutex mutex_;
  std::shared_ptr<Frame> waiting_;
  bool busy_ = false;
  bool client_finished_ = false;

  // Used only while busy_, or under mutex_ while not.
  ApproachTracker tracker_;
  std::optional<v1::IdentifyResponse> unsent_decision_;
  std::optional<Probe> being_searched_;
  int64_t last_frame_id_ = 0;
};

}  // namespace lintel
