// Drives one door's locks with no server or camera. Reads a JSON object from each line, and answers
// with one. The first is {"door", "settings"}; the others have "do": unlock, notify or health.

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <iostream>

#include "client/door/locks/lock.h"

namespace {

using lintel::door::DoorEvent;
using lintel::door::Lock;
using nlohmann::json;

void Answer(const absl::Status& status) {
  std::cout << json{{"ok", status.ok()}, {"message", std::string(status.message())}} << '\n'
            << std::flush;
}

absl::Status Obey(const json& order, const std::string& door, Lock& lock) {
  if (order.at("do") == "health") return lock.Health();
  const DoorEvent event{.door = door,
                        .event_id = order.value("event_id", "1"),
                        .decision = order.value("decision", "MATCH"),
                        .reason = order.value("reason", ""),
                        .person_id = order.value("person_id", "e1"),
                        .display_name = order.value("display_name", ""),
                        .cards = order.value("cards", std::vector<std::string>()),
                        .time = absl::Now()};
  if (order.at("do") == "notify") {
    lock.Notify(event, order.value("unlocked", false));
    return absl::OkStatus();
  }
  const std::chrono::milliseconds allowed(order.value("milliseconds", 2000));
  return lock.Unlock(event, std::chrono::steady_clock::now() + allowed);
}

}  // namespace

int main() try {
  std::signal(SIGPIPE, SIG_IGN);  // As lintel-door does.
  std::string line;
  std::getline(std::cin, line);
  const json setup = json::parse(line);
  const std::string door = setup.at("door");
  const auto locks = lintel::door::OpenLocks(door, setup.at("settings"));
  Answer(locks.status());
  while (locks.ok() && std::getline(std::cin, line)) {
    absl::Status status;
    for (const auto& lock : *locks) status.Update(Obey(json::parse(line), door, *lock));
    Answer(status);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
