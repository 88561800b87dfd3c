#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/door_rules.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

Outcome ListDoors(const Session& session) {
  return session.ShowReply(session.ListAll(&client::Client::ListDoors, {}), [](const auto& reply) {
    Rows rows = {{"NAME", "STATE", "ALLOWS", "HOURS", "LAST CALL"}};
    for (const v1::Door& door : reply.doors()) {
      rows.push_back({door.name(), EnumWord(door.state()), DescribeAllowed(door.rules()),
                      DescribeHours(door), DescribeTime(door.last_call_time())});
    }
    return Tabulate(rows);
  });
}

Outcome GetDoor(const Session& session, std::string& name) {
  ASSIGN_OR_RETURN(const auto reply, session.ListAll(&client::Client::ListDoors, {}));
  const auto door = std::ranges::find(reply.doors(), name, &v1::Door::name);
  if (door == reply.doors().end()) {
    return NotFound("DOOR_NOT_FOUND",
                    fmt::format("There is no door \"{}\". `lintel door list` shows them.", name));
  }
  session.Show(*door, DescribeDoor(*door));
  return Exit::kSuccess;
}

Outcome ChangeDoors(const Session& session, const v1::UpdateDoorsRequest& request,
                    const std::string& done) {
  if (request.names().empty() != request.all_doors()) {
    return InvalidArgument("USAGE", "Give the doors' names, or --all.");
  }
  return session.ShowReply(session.client.UpdateDoors(request), [&](const auto& reply) {
    return fmt::format("{} {}.", done, Count(reply.doors(), "door"));
  });
}

Outcome SetRules(const Session& session, v1::UpdateDoorsRequest& request) {
  if (request.update_mask().paths().empty()) {
    return InvalidArgument("USAGE", "Give a rule to set. See `lintel door set --help`.");
  }
  return ChangeDoors(session, request, "Set the rules of");
}

template <bool kLockdown>
Outcome SetLockdown(const Session& session, v1::UpdateDoorsRequest& request) {
  request.mutable_rules()->set_lockdown(kLockdown);
  request.mutable_update_mask()->add_paths("lockdown");
  return ChangeDoors(session, request, kLockdown ? "Locked down" : "Lifted the lockdown of");
}

void AddDoorNames(const Command& command, v1::UpdateDoorsRequest& request) {
  command.OptionalTexts("names", "The doors' tokens, by name", request.mutable_names());
  command.Flag("--all", "Every door", [&] { request.set_all_doors(true); });
}

// A repeatable option whose values replace a list. The value `clear_word` adds no item, so alone it
// empties the list.
template <typename Item>
void AddList(const Command& command, v1::UpdateDoorsRequest& request, const char* option,
             const char* field, const char* clear_word, const char* help,
             absl::StatusOr<Item> (*parse)(const std::string&),
             google::protobuf::RepeatedPtrField<Item>* list) {
  command.Values(option, "TEXT", help, [=, &request](const std::string& text) {
    request.mutable_update_mask()->add_paths(field);
    if (text == clear_word) return absl::OkStatus();
    ASSIGN_OR_RETURN(Item item, parse(text));
    list->Add(std::move(item));
    return absl::OkStatus();
  });
}

void AddRuleOptions(const Command& command, v1::UpdateDoorsRequest& request) {
  v1::DoorRules& rules = *request.mutable_rules();
  AddList(command, request, "--allow", "allow", "everybody",
          "Labels that a person must all have, such as lab=yes,site=north; repeat for other "
          "people; or everybody",
          ParseLabelSet, rules.mutable_allow());
  AddList(command, request, "--hours", "hours", "always",
          "Such as \"mon-fri 07:00-19:00\"; may be repeated; or always", ParseHours,
          rules.mutable_hours());
  AddList<std::string>(
      command, request, "--closed", "closed_dates", "never",
      "A date such as 2030-12-25; may be repeated; or never",
      [](const std::string& date) { return absl::StatusOr<std::string>(date); },
      rules.mutable_closed_dates());

  const auto add = [&](const char* option, const char* type, const char* field, const char* help,
                       const Command::Parser& parse) {
    command.Value(option, type, help, [=, &request](const std::string& text) {
      request.mutable_update_mask()->add_paths(field);
      return parse(text);
    });
  };
  add("--time-zone", "NAME", "time_zone", "Of the hours and dates. Default: the server's",
      [&](const std::string& name) {
        rules.set_time_zone(name);
        return absl::OkStatus();
      });
  add("--min-face", "SHARE", "min_face_height",
      "The least height of a face at the door, as a share of the frame's. Default: 0.167",
      [&](const std::string& text) {
        double share = 0;
        // On the wire, 0 would mean the default.
        if (!absl::SimpleAtod(text, &share) || share == 0) {
          return InvalidArgument("USAGE", "give a share such as 0.1");
        }
        rules.set_min_face_height(share);
        return absl::OkStatus();
      });
  add("--zone", "L,T,R,B", "zone", "Where in the frame the door is. Default: 0,0,1,1",
      [&](const std::string& text) {
        ASSIGN_OR_RETURN(*rules.mutable_zone(), ParseZone(text));
        return absl::OkStatus();
      });
  add("--reveal-cards", "yes|no", "reveal_cards",
      "Tell the door an admitted person's cards, for a panel. Default: no",
      [&](const std::string& text) {
        bool reveal = false;
        if (!absl::SimpleAtob(text, &reveal)) return InvalidArgument("USAGE", "give yes or no");
        rules.set_reveal_cards(reveal);
        return absl::OkStatus();
      });
  command.Integer(
      "--hold-refused",
      "Minutes for which refused frames stay in the server's memory, for the desk. Default: 0", 0,
      15, [&](int minutes) {
        request.mutable_update_mask()->add_paths("hold_refused_minutes");
        rules.set_hold_refused_minutes(minutes);
      });
}

}  // namespace

void AddRuleCommands(const Command& root) {
  const Command doors = root.Group("door", "Say who may pass each door, and when");
  doors.Add("list", "List the doors and their state", ListDoors);
  const auto [get, name] = doors.Add("get", "Show a door's rules", GetDoor);
  get.Text("name", "The name of its token", &name);
  const auto [set, change] = doors.Add("set", "Replace the rules that are given", SetRules);
  AddDoorNames(set, change);
  AddRuleOptions(set, change);
  const auto [lock, locking] = doors.Add("lockdown", "Admit nobody, at once", SetLockdown<true>);
  AddDoorNames(lock, locking);
  const auto [reopen, reopening] = doors.Add("reopen", "Lift a lockdown", SetLockdown<false>);
  AddDoorNames(reopen, reopening);
}

}  // namespace lintel::cli
