#include "server/grpc/grpc_port.h"

#include <fmt/core.h>
#include <grpcpp/resource_quota.h>

#include "server/api/routes.h"
#include "server/grpc/grpc_transport.h"
#include "server/grpc/reflection.h"

namespace lintel {
namespace {

// gRPC's memory for uploads under way. Past it gRPC drops any client's connection, so it is more
// than one token can fill: eight streams' frames and four calls, of 33 MiB each.
constexpr size_t kTransportBytes = size_t{448} << 20;
// A proxy may bring all of the server's 1,024 streams on one connection, and other calls too.
constexpr int kMaxCallsPerConnection = 1280;
constexpr std::chrono::seconds kStopGrace(5);

std::set<std::string> ApiServiceNames() {
  std::set<std::string> names;
  for (const auto* service : ApiServices()) names.insert(service->full_name());
  return names;
}

void SetLimits(grpc::ServerBuilder& builder, bool is_replica) {
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(kTransportBytes));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
  // Without bandwidth probing, a call that we are not reading can send only 64 KiB, not 4 MiB or
  // more.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // Our own Inflate decompresses, within a size limit.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // Keepalive pings find a terminal that has lost power, whose streams TCP would hold for two
  // hours.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  // A load balancer chooses a replica only for a new connection, so without this a door would stay
  // on a stale one. Calls under way, streams included, go on.
  if (is_replica) builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, 30'000);
}

}  // namespace

GrpcPort::GrpcPort(Runtime& runtime, std::vector<Descriptor> listeners, const Options& options)
    : connections_(options.limits), health_(ApiServiceNames(), runtime.engine.CheckServing().ok()) {
  AddRoutes(runtime);
  grpc::ServerBuilder builder;
  SetLimits(builder, options.is_replica);
  builder.RegisterCallbackGenericService(this);
  intake_ = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, options.credentials);
  server_ = builder.BuildAndStart();
  LINTEL_CHECK(server_ != nullptr);
  acceptor_.emplace(std::move(listeners), connections_, [this](Descriptor socket) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket.Release();
    intake_->HandleNewConnection(&connection);
  });
}

void GrpcPort::Close(Runtime& runtime) {
  health_.Stop();
  acceptor_->Stop();
  runtime.streams.EndAll();
  server_->Shutdown(std::chrono::system_clock::now() + kStopGrace);
}

void GrpcPort::AddRoutes(Runtime& runtime) {
  for (const auto* service : ApiServices()) {
    for (int index = 0; index < service->method_count(); ++index) {
      const google::protobuf::MethodDescriptor& method = *service->method(index);
      runtime.metrics.DeclareRpc(method.name());
      AddRoute(method, [&runtime, &method](const TokenlessContext& context) {
        return StartGrpcCall(runtime, method, context.grpc, context.connections);
      });
    }
  }
  AddRoute(*Health::Service().FindMethodByName("Check"),
           std::bind_front(&Health::StartCheck, &health_));
  AddRoute(*Health::Service().FindMethodByName("Watch"),
           std::bind_front(&Health::StartWatch, &health_));
  AddRoute(*ReflectionService().method(0),
           [this](const TokenlessContext& context) { return StartReflection(context, services_); });
}

void GrpcPort::AddRoute(const google::protobuf::MethodDescriptor& method, Route route) {
  services_.insert(method.service()->full_name());
  routes_[fmt::format("/{}/{}", method.service()->full_name(), method.name())] = std::move(route);
}

RawReactor* GrpcPort::CreateReactor(grpc::GenericCallbackServerContext* context) {
  const TokenlessContext call{*context, connections_, uploads_};
  const auto route = routes_.find(context->method());
  return route == routes_.end() ? StartUnknownCall(call) : route->second(call);
}

}  // namespace lintel
