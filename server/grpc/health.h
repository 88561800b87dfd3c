#pragma once

#include <mutex>
#include <set>
#include <string>

#include "server/grpc/tokenless.h"

namespace lintel {

// grpc.health.v1.Health. gRPC's own implementation sends watchers the same status repeatedly, and
// reads requests of any size. Thread-safe.
class Health {
 public:
  // `services` share one status with the server as a whole, whose name is empty.
  Health(std::set<std::string> services, bool serving);

  static const google::protobuf::ServiceDescriptor& Service();
  RawReactor* StartCheck(const TokenlessContext& context);
  RawReactor* StartWatch(const TokenlessContext& context);

  void SetServing(bool serving);
  // Reports NOT_SERVING from now on, and ends the watches.
  void Stop();

 private:
  class Call;
  class Check;
  class Watch;

  std::set<std::string> services_;
  std::mutex mutex_;  // Also guards each watch's state.
  bool serving_;
  bool stopped_ = false;
  std::set<Watch*> watches_;
};

}  // namespace lintel
