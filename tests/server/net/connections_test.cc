#include "server/net/connections.h"

#include <arpa/inet.h>
#include <poll.h>

#include <deque>
#include <random>
#include <thread>

#include "tests/support/support.h"

namespace lintel::testing {
namespace {

// Both ends of a connection over loopback.
struct Link {
  bool Dropped() const {
    pollfd wait{server.get(), 0};
    return poll(&wait, 1, 0) == 1;
  }

  Descriptor client, server;
  Peer peer;
};

class Port {
 public:
  explicit Port(const Connections::Limits& limits) : connections(limits) {}

  // From 127.0.0.<host>.
  Link Connect(int host = 1) {
    sockaddr_in from{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK - 1 + host)}};
    sockaddr to{};
    socklen_t size = sizeof to;
    getsockname(listeners_[0].get(), &to, &size);
    Link link{Descriptor(socket(AF_INET, SOCK_STREAM, 0))};
    EXPECT_EQ(bind(link.client.get(), reinterpret_cast<sockaddr*>(&from), sizeof from), 0);
    {
      const std::scoped_lock lock(mutex_);
      EXPECT_EQ(connect(link.client.get(), &to, size), 0);
      pollfd wait{listeners_[0].get(), POLLIN};
      poll(&wait, 1, -1);
      link.server = Descriptor(accept(listeners_[0].get(), nullptr, nullptr));
    }
    link.peer = Peer::Of(link.server.get());
    EXPECT_TRUE(connections.Add(link.server.get()));
    return link;
  }

  Link ConnectWith(std::string_view token) {
    Link link = Connect();
    Connections::Call(connections, link.peer).ShowToken(token);
    return link;
  }

  Connections connections;

 private:
  std::mutex mutex_;
  const std::vector<Descriptor> listeners_ = Must(Listen({.host = "127.0.0.1"}));
};

TEST(Connections, ACrowdDisplacesOnlyItself) {
  Port port({.total = 8, .with_token = 4});
  const Link door = port.ConnectWith("door");
  const Link newcomer = port.Connect(2);
  std::vector<Link> crowd(20);
  for (Link& link : crowd) link = port.Connect(3);
  EXPECT_FALSE(door.Dropped());
  EXPECT_FALSE(newcomer.Dropped());
  for (size_t index = 0; index < crowd.size(); ++index) {
    EXPECT_EQ(crowd[index].Dropped(), index < 14) << index;
  }
}

TEST(Connections, AGreedyTokenDisplacesOnlyItself) {
  Port port({.total = 8, .with_token = 4});
  const Link door = port.ConnectWith("door");
  std::vector<Link> greedy(10);
  for (Link& link : greedy) link = port.ConnectWith("greedy");
  const Link late_door = port.ConnectWith("late");
  EXPECT_FALSE(door.Dropped());
  EXPECT_FALSE(late_door.Dropped());
  EXPECT_EQ(std::ranges::count_if(greedy, &Link::Dropped), 8);
}

TEST(Connections, OnlyANewCallOrATokenKeepsAConnection) {
  Port port({.total = 8, .with_token = 4});
  const Link door = port.ConnectWith("door");
  const Link watching = port.Connect();
  const Link checking = port.Connect();
  const Connections::Call watch(port.connections, watching.peer);
  const auto between = Connections::Clock::now();
  const Connections::Call check(port.connections, checking.peer);
  port.connections.Sweep(between + Connections::Limits().idle - std::chrono::nanoseconds(1));
  EXPECT_TRUE(watching.Dropped());
  EXPECT_FALSE(checking.Dropped());
  EXPECT_FALSE(door.Dropped());
}

TEST(Connections, TooManyAnonymousCallsEndTheConnectionThatHasMost) {
  Port port({.total = 8, .with_token = 4, .anonymous_calls = 5});
  const Link door = port.ConnectWith("door");
  const Link modest = port.Connect();
  const Link greedy = port.Connect();
  std::deque<Connections::Call> calls;
  for (int call = 0; call < 10; ++call) calls.emplace_back(port.connections, door.peer);
  for (int call = 0; call < 5; ++call) calls.emplace_back(port.connections, greedy.peer);
  EXPECT_FALSE(greedy.Dropped());
  for (int call = 0; call < 5; ++call) calls.emplace_back(port.connections, modest.peer);
  EXPECT_TRUE(greedy.Dropped());
  EXPECT_FALSE(modest.Dropped());
  EXPECT_FALSE(door.Dropped());
}

TEST(Connections, TooManyAnonymousBytesEndTheConnectionThatSentMost) {
  Port port({.total = 8, .with_token = 4, .anonymous_bytes = 1000});
  const auto send = [](const Link& link, size_t count) {
    std::string bytes(count, 'x');
    EXPECT_EQ(write(link.client.get(), bytes.data(), count), count);
    EXPECT_EQ(recv(link.server.get(), bytes.data(), count, MSG_WAITALL), count);
  };
  const Link door = port.ConnectWith("door");
  const Link regular = port.Connect();
  const Link greedy = port.Connect();
  send(door, 5000);
  send(regular, 5000);
  const Connections::Call call(port.connections, regular.peer);
  send(regular, 300);
  send(greedy, 600);
  port.connections.Sweep();
  EXPECT_FALSE(greedy.Dropped());
  send(greedy, 200);
  port.connections.Sweep();
  EXPECT_TRUE(greedy.Dropped());
  EXPECT_FALSE(regular.Dropped());
  EXPECT_FALSE(door.Dropped());
}

TEST(Connections, KeepsItsLimitsAndForgetsEverythingUnderRandomUse) {
  Port port({.total = 12, .with_token = 6, .anonymous = 8, .anonymous_calls = 6});
  const auto use = [&port](unsigned seed) {
    std::mt19937 random(seed);
    std::deque<Link> links;
    std::deque<Connections::Call> calls;
    const auto hang_up = [&] {
      shutdown(links.front().server.get(), SHUT_RDWR);
      links.pop_front();
    };
    for (int step = 0; step < 400; ++step) {
      const unsigned action = random() % 5;
      if (action == 0 || links.empty()) {
        links.push_back(port.Connect(static_cast<int>(seed)));
      } else if (action == 1) {
        hang_up();
      } else if (action == 2 || calls.empty()) {
        calls.emplace_back(port.connections, links[random() % links.size()].peer);
      } else if (action == 3) {
        calls.back().ShowToken(std::to_string(random() % 3));
      } else {
        calls.pop_front();
      }
      const auto [anonymous, with_token] = port.connections.counts();
      EXPECT_TRUE(anonymous <= 8 && with_token <= 6 && anonymous + with_token <= 12);
    }
    while (!links.empty()) hang_up();
  };
  {
    const std::jthread first(use, 1);
    const std::jthread second(use, 2);
  }
  port.connections.Sweep();
  EXPECT_EQ(port.connections.counts().anonymous + port.connections.counts().with_token, 0);
  // No call is still counted.
  const Link link = port.Connect();
  std::deque<Connections::Call> calls;
  for (int call = 0; call < 6; ++call) calls.emplace_back(port.connections, link.peer);
  EXPECT_FALSE(link.Dropped());
  calls.emplace_back(port.connections, link.peer);
  EXPECT_TRUE(link.Dropped());
}

TEST(PortLimits, LeaveAQuarterOfTheDescriptorsAndRoomForNewcomers) {
  for (size_t descriptors = 32; descriptors < 2'000'000; descriptors += descriptors / 7) {
    const PortLimits limits(descriptors, /*serves_http=*/true);
    EXPECT_LE((limits.api.total + limits.http.total + limits.probes.total) *
                  Connections::kDescriptorsEach,
              descriptors * 3 / 4);
    EXPECT_LT(limits.api.with_token, limits.api.total);
    EXPECT_LT(limits.http.with_token, limits.http.total);
    EXPECT_GT(limits.probes.total, 0);
  }
}

}  // namespace
}  // namespace lintel::testing
