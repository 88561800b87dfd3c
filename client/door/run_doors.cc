#include "client/door/run_doors.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "client/door/agent.h"
#include "client/door/status_page.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

absl::Status Prefixed(const std::string& subject, const absl::Status& status) {
  return {status.code(), subject + ": " + std::string(status.message())};
}

}  // namespace

absl::Status RunDoors(const Config& config) {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  prometheus::Registry registry;
  std::vector<std::unique_ptr<Agent>> agents;
  std::vector<const Monitor*> monitors;
  for (const DoorConfig& door : config.doors) {
    auto agent = Agent::Create(door, registry);
    if (!agent.ok()) return Prefixed(door.name, agent.status());
    monitors.push_back(&agents.emplace_back(*std::move(agent))->monitor());
  }
  ASSIGN_OR_RETURN(const auto port, ServeStatusPages(config.metrics_listen, registry, monitors));

  std::vector<absl::Status> endings(agents.size());
  std::atomic<size_t> running = agents.size();
  std::vector<std::jthread> threads;
  threads.reserve(agents.size());
  for (size_t i = 0; i < agents.size(); ++i) {
    threads.emplace_back([&, i](const std::stop_token& stop) {
      endings[i] = Prefixed(monitors[i]->door() + ": camera", agents[i]->Run(stop));
      --running;
    });
  }
  const timespec poll{.tv_nsec = 100'000'000};
  while (running > 0 && sigtimedwait(&stop_signals, nullptr, &poll) < 0) {
  }
  for (std::jthread& thread : threads) thread.request_stop();
  threads.clear();
  for (const absl::Status& ending : endings) RETURN_IF_ERROR(ending);
  return absl::OkStatus();
}

}  // namespace lintel::door
