#include "server/grpc/health.h"

#include <optional>

#include "grpc_health/v1/health.pb.h"
#include "server/api/call_errors.h"

namespace lintel {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// Reads the one request, and answers only once the client has ended its side, so that a client
// cannot use a long-lived watch to keep unread bytes in the server's memory.
class Health::Call : public TokenlessCall {
 public:
  Call(Health& health, const TokenlessContext& context) : TokenlessCall(context), health_(health) {
    Read(request_);
  }

 protected:
  // These need the mutex.
  virtual void Answer() = 0;
  HealthCheckResponse::ServingStatus Status() const {
    if (!health_.services_.contains(request_.service()))
      return HealthCheckResponse::SERVICE_UNKNOWN;
    return health_.serving_ ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
  }
  const grpc::ByteBuffer* Reply() {
    HealthCheckResponse reply;
    reply.set_status(Status());
    return BufferReply(reply);
  }

  Health& health_;

 private:
  void OnRequest() final { ++requests_ == 1 ? Read(request_) : OnLastRequest(); }
  void OnLastRequest() final {
    if (requests_ != 1) return Fail(InvalidArgument("MALFORMED_REQUEST", "Send one request."));
    const std::scoped_lock lock(health_.mutex_);
    Answer();
  }

  HealthCheckRequest request_;
  int requests_ = 0;
};

class Health::Check final : public Call {
 public:
  using Call::Call;

 private:
  void Answer() override {
    if (Status() != HealthCheckResponse::SERVICE_UNKNOWN) {
      return StartWriteAndFinish(Reply(), {}, grpc::Status::OK);
    }
    Fail(NotFound("UNKNOWN_SERVICE",
                  "This server has no such service. Leave the name empty for the whole server."));
  }
};

class Health::Watch final : public Call {
 public:
  using Call::Call;

  // Sends the status if it has changed, or ends the call if it is over. Needs the mutex.
  void Advance() {
    if (writing_ || finished_) return;
    if (!gone_ && sent_ != Status()) {
      sent_ = Status();
      writing_ = true;
      StartWrite(Reply());
    } else if (gone_ || health_.stopped_) {
      finished_ = true;
      Fail(ServerStopping());
    }
  }

 private:
  void Answer() override {
    health_.watches_.insert(this);
    Advance();
  }
  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(health_.mutex_);
    writing_ = false;
    gone_ = gone_ || !ok;
    Advance();
  }
  void OnCancel() override {
    const std::scoped_lock lock(health_.mutex_);
    gone_ = true;
    // A watch that has not begun still has a read under way, which ends the call.
    if (health_.watches_.contains(this)) Advance();
  }
  void OnDone() override {
    {
      const std::scoped_lock lock(health_.mutex_);
      health_.watches_.erase(this);
    }
    Call::OnDone();
  }

  std::optional<HealthCheckResponse::ServingStatus> sent_;
  bool writing_ = false, gone_ = false, finished_ = false;
};

Health::Health(std::set<std::string> services, bool serving)
    : services_(std::move(services)), serving_(serving) {
  services_.insert("");
}

const google::protobuf::ServiceDescriptor& Health::Service() {
  return *HealthCheckRequest::descriptor()->file()->service(0);
}

RawReactor* Health::StartCheck(const TokenlessContext& context) {
  return new Check(*this, context);
}

RawReactor* Health::StartWatch(const TokenlessContext& context) {
  return new Watch(*this, context);
}

void Health::SetServing(bool serving) {
  const std::scoped_lock lock(mutex_);
  if (stopped_ || serving == serving_) return;
  serving_ = serving;
  for (Watch* watch : watches_) watch->Advance();
}

void Health::Stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  serving_ = false;
  for (Watch* watch : watches_) watch->Advance();
}

}  // namespace lintel
