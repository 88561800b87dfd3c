#include "core/access/doors.h"

#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/access/door_hours.h"
#include "core/site/codec.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

constexpr int kMinutesADay = 24 * 60;
constexpr int kLongestHoldMinutes = 15;

absl::Status CheckHours(const WeeklyHours& hours) {
  RETURN_IF_ERROR(CheckRange("The number of days in hours", std::ssize(hours.days), 1, 7));
  for (const int day : hours.days) RETURN_IF_ERROR(CheckRange("A day in hours", day, 1, 7));
  RETURN_IF_ERROR(CheckRange("start_minute", hours.start_minute, 0, kMinutesADay - 1));
  RETURN_IF_ERROR(CheckRange("end_minute", hours.end_minute, 0, kMinutesADay));
  if (hours.start_minute != hours.end_minute) return absl::OkStatus();
  return InvalidArgument("INVALID_FIELD",
                         "These hours end when they start. For a whole day, give 00:00 to 24:00.");
}

absl::Status CheckClosedDate(const std::string& text) {
  absl::CivilDay day;
  if (text.size() == 10 && absl::ParseCivilTime(text, &day) && absl::FormatCivilTime(day) == text) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "INVALID_FIELD",
      fmt::format("The closed date \"{:.32}\" is no date. Write it like 2030-12-25.", text));
}

absl::Status CheckView(const DoorRules& rules) {
  const Zone& zone = rules.zone;
  // Written so that a value which is not a number fails too.
  const auto spans = [](double from, double to) { return from >= 0 && from < to && to <= 1; };
  if (!spans(zone.left, zone.right) || !spans(zone.top, zone.bottom)) {
    return InvalidArgument("INVALID_FIELD",
                           "The zone's edges must be shares of the frame from 0 to 1, with left "
                           "before right and top before bottom.");
  }
  if (rules.min_face_height >= 0.02 && rules.min_face_height <= 0.9) return absl::OkStatus();
  return InvalidArgument("INVALID_FIELD",
                         fmt::format("min_face_height is {}. Give a share of the frame's height "
                                     "from 0.02 to 0.9.",
                                     rules.min_face_height));
}

FieldChanges RuleChanges(const DoorRules& before, const DoorRules& after) {
  std::map<std::string, FieldChange> sides;
  for (const auto& [field, text] : RulesAsText(before)) sides[field].from = text;
  for (const auto& [field, text] : RulesAsText(after)) sides[field].to = text;
  FieldChanges changes;
  for (const auto& [field, change] : sides) NoteChange(changes, field, change.from, change.to);
  return changes;
}

absl::StatusOr<std::set<RecordNumber>> DoorsNamed(const State& state,
                                                  const std::vector<std::string>& names) {
  std::set<RecordNumber> doors;
  for (const std::string& name : names) {
    RETURN_IF_ERROR(CheckName("A door's name", name));
    const RecordNumber* number = state.live_token_numbers.Find(name);
    if (number == nullptr || !IsDoor(**state.tokens.Find(*number))) {
      return NotFound("DOOR_NOT_FOUND",
                      fmt::format("There is no door \"{}\". ListDoors shows them, and a token of "
                                  "the role door makes one.",
                                  name));
    }
    doors.insert(*number);
  }
  if (!names.empty()) return doors;
  state.tokens.ForEach([&](const auto& token) {
    if (IsDoor(*token)) doors.insert(token->number);
  });
  return doors;
}

// An admin token can call Identify too, so a lockdown of all doors must cover a terminal that has
// one.
absl::Status ChangeAdminsLockdown(Edit& edit, const std::function<void(DoorRules&)>& change) {
  absl::Status status;
  edit.state.tokens.ForEach([&](const auto& token) {
    if (!status.ok() || token->role != Role::kAdmin || token->revoke_time) return;
    DoorRules changed = token->rules;
    change(changed);
    status = SetDoorRules(edit, *token, {.lockdown = changed.lockdown});
  });
  return status;
}

}  // namespace

// Nothing else locks down an admin token, and a site always has one.
bool IsSiteLockedDown(const State& state) {
  bool locked = false;
  state.tokens.ForEach([&](const auto& token) {
    locked |= token->role == Role::kAdmin && !token->revoke_time && token->rules.lockdown;
  });
  return locked;
}

std::map<std::string, std::string> RulesAsText(const DoorRules& rules) {
  std::map<std::string, std::string> text;
  const auto append = [&](const char* field, const std::string& item) {
    text[field] += (text[field].empty() ? "" : "; ") + item;
  };
  for (const Labels& labels : rules.allow) {
    std::vector<std::string> pairs;
    for (const auto& [key, value] : labels) pairs.push_back(fmt::format("{}={}", key, value));
    append("allow", fmt::to_string(fmt::join(pairs, ",")));
  }
  for (const auto& [days, start, end] : rules.hours) {
    append("hours", fmt::format("days {} {:02}:{:02}-{:02}:{:02}", fmt::join(days, ","), start / 60,
                                start % 60, end / 60, end % 60));
  }
  for (const std::string& date : rules.closed_dates) append("closed_dates", date);
  if (!rules.time_zone.empty()) append("time_zone", rules.time_zone);
  if (rules.lockdown) append("lockdown", "true");
  if (rules.min_face_height != DoorRules().min_face_height) {
    append("min_face_height", fmt::to_string(rules.min_face_height));
  }
  if (const Zone& zone = rules.zone; zone != Zone()) {
    append("zone", fmt::format("{},{},{},{}", zone.left, zone.top, zone.right, zone.bottom));
  }
  if (rules.reveal_cards) append("reveal_cards", "true");
  if (rules.hold_refused_minutes != 0) {
    append("hold_refused_minutes", std::to_string(rules.hold_refused_minutes));
  }
  return text;
}

DoorRules RulesOf(const Token& door) {
  DoorRules rules = door.rules;
  if (!door.required_labels.empty()) rules.allow = {door.required_labels};
  return rules;
}

absl::Status CheckDoorRules(const DoorRules& rules) {
  RETURN_IF_ERROR(CheckRange("The number of sets in allow", std::ssize(rules.allow), 0, 32));
  for (const Labels& labels : rules.allow) {
    // An empty set would let everybody in.
    RETURN_IF_ERROR(CheckRange("The number of labels in a set", std::ssize(labels), 1, 64));
    RETURN_IF_ERROR(CheckLabels("allow", labels));
  }
  RETURN_IF_ERROR(CheckRange("The number of hours", std::ssize(rules.hours), 0, 64));
  for (const WeeklyHours& hours : rules.hours) RETURN_IF_ERROR(CheckHours(hours));
  RETURN_IF_ERROR(
      CheckRange("The number of closed_dates", std::ssize(rules.closed_dates), 0, 1000));
  for (const std::string& date : rules.closed_dates) RETURN_IF_ERROR(CheckClosedDate(date));
  RETURN_IF_ERROR(TimeZoneOf(rules).status());
  RETURN_IF_ERROR(
      CheckRange("hold_refused_minutes", rules.hold_refused_minutes, 0, kLongestHoldMinutes));
  return CheckView(rules);
}

absl::Status SetDoorRules(Edit& edit, Token door, DoorRules rules) {
  const DoorRules before = RulesOf(door);
  if (before == rules) return absl::OkStatus();
  const FieldChanges changes = RuleChanges(before, rules);
  // RulesOf shows required_labels as `allow`. Only one of the two is stored.
  if (before.allow != rules.allow) door.required_labels.clear();
  if (!door.required_labels.empty()) rules.allow.clear();
  door.rules = std::move(rules);
  RETURN_IF_ERROR(edit.store.Replace({door.number, RecordKind::kToken}, Encode(door)));
  return edit.Audit(Action::kUpdateDoor, door, changes);
}

absl::StatusOr<Receipt> UpdateDoors(Engine& engine, const Caller& caller,
                                    const std::vector<std::string>& names,
                                    const std::function<void(DoorRules&)>& change) {
  // Only the new values are validated, so that an existing rule that has become invalid, such as a
  // missing time zone, cannot block a lockdown.
  DoorRules changed;
  change(changed);
  RETURN_IF_ERROR(CheckDoorRules(changed));
  return engine.Write(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const std::set<RecordNumber> doors, DoorsNamed(edit.state, names));
    for (const RecordNumber number : doors) {
      const Token& door = **edit.state.tokens.Find(number);
      DoorRules rules = RulesOf(door);
      change(rules);
      RETURN_IF_ERROR(SetDoorRules(edit, door, std::move(rules)));
    }
    if (names.empty()) RETURN_IF_ERROR(ChangeAdminsLockdown(edit, change));
    edit.receipt = {std::ssize(doors)};
    return absl::OkStatus();
  });
}

}  // namespace lintel
