#include "server/grpc/grpc_transport.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <memory>
#include <utility>

#include "server/api/routes.h"

namespace lintel {
namespace {

// Of one message, not counting those within them. An empty one costs two bytes on the wire, and a
// hundred times that in memory.
constexpr int kMaxFields = 200'000;
// Percent-encoded, a longer message could pass a client's limit on metadata.
constexpr size_t kMaxErrorBytes = 2000;

// Protobuf's wire types.
enum WireType : uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

bool SkipValue(google::protobuf::io::CodedInputStream& in, uint32_t wire_type) {
  uint64_t value = 0;
  int size = 0;
  if (wire_type == kVarint) return in.ReadVarint64(&value);
  if (wire_type == kDelimited) return in.ReadVarintSizeAsInt(&size) && in.Skip(size);
  return (wire_type == kFixed64 && in.Skip(8)) || (wire_type == kFixed32 && in.Skip(4));
}

// Walks the fields without parsing them. A message's own `bytes` fields are its images.
bool TextFits(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type, size_t limit) {
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream in(&reader);
  size_t image_bytes = 0;
  int fields = 0;
  while (const uint32_t tag = in.ReadTag()) {
    const auto* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
    const int start = in.CurrentPosition();
    if (!SkipValue(in, tag & 7)) break;
    if (field != nullptr && field->type() == field->TYPE_BYTES && (tag & 7) == kDelimited) {
      image_bytes += in.CurrentPosition() - start;
    }
    if (++fields > kMaxFields) return false;
  }
  return bytes.Length() - image_bytes <= limit;
}

absl::Status ParseProtobuf(grpc::ByteBuffer& bytes, Message& request, size_t max_text_bytes) {
  if (!TextFits(bytes, *request.GetDescriptor(), max_text_bytes)) {
    return InvalidArgument("MALFORMED_REQUEST",
                           fmt::format("Apart from its images, this request may have {} KiB and {} "
                                       "fields. Send fewer or shorter ones.",
                                       max_text_bytes >> 10, kMaxFields));
  }
  grpc::ProtoBufferReader reader(&bytes);
  if (reader.status().ok() && request.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  return InvalidArgument("MALFORMED_REQUEST",
                         fmt::format("The bytes are not a {}. Check that all text is UTF-8, and "
                                     "that the client was built from this server's protos.",
                                     request.GetTypeName()));
}

class GrpcTransport final : public RawReactor, public Transport {
 public:
  GrpcTransport(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                grpc::CallbackServerContext& context)
      : context_(context), call_(NewCall(runtime, method, *this)) {
    call_->Start();
  }

  std::string_view Authorization() const override {
    const auto header = context_.client_metadata().find("authorization");
    if (header == context_.client_metadata().end()) return {};
    return {header->second.data(), header->second.size()};
  }
  std::string Peer() const override { return context_.peer(); }
  std::chrono::system_clock::time_point Deadline() const override { return context_.deadline(); }

  void Read() override { StartRead(&incoming_); }
  void Write(const Message& reply) override { StartWrite(Hold(reply)); }
  void Cancel() override { context_.TryCancel(); }

  void Finish(const absl::Status& status, const Message* last_reply) override {
    if (last_reply != nullptr) return StartWriteAndFinish(Hold(*last_reply), {}, grpc::Status::OK);
    if (const std::string reason = ReasonOf(status); !reason.empty()) {
      context_.AddTrailingMetadata("lintel-reason", reason);
    }
    RawReactor::Finish({static_cast<grpc::StatusCode>(status.code()),
                        std::string(status.message().substr(0, kMaxErrorBytes))});
  }

 private:
  const grpc::ByteBuffer* Hold(const Message& reply) {
    const grpc::Slice slice(reply.SerializeAsString());
    outgoing_ = {&slice, 1};
    return &outgoing_;
  }

  void OnReadDone(bool ok) override {
    if (!ok) return call_->OnRequest(std::nullopt);
    const auto bytes = std::make_shared<grpc::ByteBuffer>();
    bytes->Swap(&incoming_);
    const auto parse = [bytes](Message& request, size_t max_text_bytes) {
      return ParseProtobuf(*bytes, request, max_text_bytes);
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
  grpc::ByteBuffer incoming_, outgoing_;
  const std::shared_ptr<Call> call_;
};

}  // namespace

RawReactor* StartGrpcCall(Runtime& runtime, const google::protobuf::MethodDescriptor& method,
                          grpc::CallbackServerContext& context) {
  return new GrpcTransport(runtime, method, context);
}

}  // namespace lintel
