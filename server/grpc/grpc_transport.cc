#include "server/grpc/grpc_transport.h"

#include <memory>
#include <utility>

#include "server/api/routes.h"

namespace lintel {
namespace {

class GrpcTransport final : public RawReactor, public Transport {
 public:
  GrpcTransport(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                grpc::CallbackServerContext& context, Connections& connections)
      : context_(context),
        on_connection_(connections, PeerOf(context)),
        call_(NewCall(runtime, method, *this)) {
    call_->Start();
  }

  std::string_view Authorization() const override {
    const auto header = context_.client_metadata().find("authorization");
    if (header == context_.client_metadata().end()) return {};
    return {header->second.data(), header->second.size()};
  }
  std::string Peer() const override { return context_.peer(); }
  std::chrono::system_clock::time_point Deadline() const override { return context_.deadline(); }

  void OnAuthorized(std::string_view secret) override { on_connection_.ShowToken(secret); }
  uint64_t BytesReceived() const override { return on_connection_.BytesReceived(); }

  void Read() override { StartRead(&incoming_); }
  void Write(const Message& reply) override { StartWrite(BufferReply(reply)); }
  void Cancel() override { context_.TryCancel(); }

  void Finish(const absl::Status& status, const Message* last_reply) override {
    if (last_reply != nullptr)
      return StartWriteAndFinish(BufferReply(*last_reply), {}, grpc::Status::OK);
    RawReactor::Finish(ToGrpcStatus(status, context_));
  }

 private:
  const grpc::ByteBuffer* BufferReply(const Message& reply) {
    Serialize(reply).Swap(&outgoing_);
    return &outgoing_;
  }

  void OnReadDone(bool ok) override {
    // gRPC may call OnCancel only after this, and a cancellation must not be taken for an orderly
    // close.
    if (!ok && context_.IsCancelled()) call_->OnCancel();
    if (!ok) return call_->OnRequest(std::nullopt);
    const auto bytes = std::make_shared<grpc::ByteBuffer>();
    bytes->Swap(&incoming_);
    const auto parse = [bytes, inflated = Inflate(*bytes, kMaxMessageBytes)](
                           Message& request, size_t max_text_bytes) {
      return inflated.ok() ? ParseProtobuf(*bytes, request, max_text_bytes) : inflated;
    };
    call_->OnRequest(Incoming{bytes->Length(), parse});
  }
  void OnWriteDone(bool ok) override { call_->OnReplySent(ok); }
  void OnCancel() override { call_->OnCancel(); }
  void OnDone() override {
    call_->OnClosed();
    delete this;
  }

  grpc::CallbackServerContext& context_;
  Connections::Call on_connection_;
  grpc::ByteBuffer incoming_, outgoing_;
  const std::shared_ptr<Call> call_;
};

}  // namespace

RawReactor* StartGrpcCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                          grpc::CallbackServerContext& context, Connections& connections) {
  return new GrpcTransport(runtime, method, context, connections);
}

}  // namespace lintel
