#include "server/grpc/reflection.h"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <vector>

#include "grpc_reflection/v1alpha/reflection.pb.h"

namespace lintel {
namespace {

using google::protobuf::FileDescriptor;
using Question = grpc::reflection::v1alpha::ServerReflectionRequest;
using Reflection = grpc::reflection::v1alpha::ServerReflectionResponse;

// The file first, and then all that it imports.
void Describe(const FileDescriptor& first, Reflection& reply) {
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

Reflection Reflect(const Question& question, const std::set<std::string>& services) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  Reflection reply;
  reply.set_valid_host(question.host());
  *reply.mutable_original_request() = question;
  const FileDescriptor* file = nullptr;
  if (question.has_list_services()) {
    for (const std::string& name : services) {
      reply.mutable_list_services_response()->add_service()->set_name(name);
    }
    return reply;
  }
  // The API has no extensions.
  if (const std::string& type = question.all_extension_numbers_of_type();
      pool.FindMessageTypeByName(type) != nullptr) {
    reply.mutable_all_extension_numbers_response()->set_base_type_name(type);
    return reply;
  }
  if (question.has_file_by_filename()) file = pool.FindFileByName(question.file_by_filename());
  if (question.has_file_containing_symbol()) {
    file = pool.FindFileContainingSymbol(question.file_containing_symbol());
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
    Read(question_);
  }

 private:
  void OnRequest() override { StartWrite(Hold(Reflect(question_, services_))); }
  void OnWriteDone(bool ok) override { ok ? Read(question_) : Finish(grpc::Status::CANCELLED); }
  void OnLastRequest() override { Finish(grpc::Status::OK); }

  const std::set<std::string>& services_;
  Question question_;
};

}  // namespace

const google::protobuf::ServiceDescriptor& ReflectionService() {
  return *Question::descriptor()->file()->service(0);
}

RawReactor* StartReflection(const TokenlessContext& context,
                            const std::set<std::string>& services) {
  return new ReflectionCall(context, services);
}

}  // namespace lintel
