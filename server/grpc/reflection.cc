#include "server/grpc/reflection.h"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <vector>

#include "grpc_reflection/v1alpha/reflection.pb.h"

namespace lintel {
namespace {

using google::protobuf::FileDescriptor;
using ReflectionRequest = grpc::reflection::v1alpha::ServerReflectionRequest;
using ReflectionReply = grpc::reflection::v1alpha::ServerReflectionResponse;

// The file first, and then all that it imports.
void Describe(const FileDescriptor& first, ReflectionReply& reply) {
  std::vector files = {&first};
  for (size_t next = 0; next < files.size(); ++next) {
    const FileDescriptor& file = *files[next];
    google::protobuf::FileDescriptorProto proto;
    file.CopyTo(&proto);
    reply.mutable_file_descriptor_response()->add_file_descriptor_proto(proto.SerializeAsString());
    for (int index = 0; index < file.dependency_count(); ++index) {
      if (std::ranges::count(files, file.dependency(index)) == 0) {
        files.push_back(file.dependency(index));
      }
    }
  }
}

ReflectionReply Reflect(const ReflectionRequest& query, const std::set<std::string>& services) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  ReflectionReply reply;
  reply.set_valid_host(query.host());
  *reply.mutable_original_request() = query;
  const FileDescriptor* file = nullptr;
  if (query.has_list_services()) {
    for (const std::string& name : services) {
      reply.mutable_list_services_response()->add_service()->set_name(name);
    }
    return reply;
  }
  // The API has no extensions.
  if (const std::string& type = query.all_extension_numbers_of_type();
      pool.FindMessageTypeByName(type) != nullptr) {
    reply.mutable_all_extension_numbers_response()->set_base_type_name(type);
    return reply;
  }
  if (query.has_file_by_filename()) file = pool.FindFileByName(query.file_by_filename());
  if (query.has_file_containing_symbol()) {
    file = pool.FindFileContainingSymbol(query.file_containing_symbol());
  }
  if (file != nullptr) {
    Describe(*file, reply);
  } else {
    reply.mutable_error_response()->set_error_code(grpc::StatusCode::NOT_FOUND);
    reply.mutable_error_response()->set_error_message("This server has no such file or symbol.");
  }
  return reply;
}

class ReflectionCall final : public TokenlessCall {
 public:
  ReflectionCall(const TokenlessContext& context, const std::set<std::string>& services)
      : TokenlessCall(context), services_(services) {
    Read(query_);
  }

 private:
  void OnRequest() override { StartWrite(BufferReply(Reflect(query_, services_))); }
  void OnWriteDone(bool ok) override { ok ? Read(query_) : Finish(grpc::Status::CANCELLED); }
  void OnLastRequest() override { Finish(grpc::Status::OK); }

  const std::set<std::string>& services_;
  ReflectionRequest query_;
};

}  // namespace

const google::protobuf::ServiceDescriptor& ReflectionService() {
  return *ReflectionRequest::descriptor()->file()->service(0);
}

RawReactor* StartReflection(const TokenlessContext& context,
                            const std::set<std::string>& services) {
  return new ReflectionCall(context, services);
}

}  // namespace lintel
