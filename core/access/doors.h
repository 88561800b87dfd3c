#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/site/engine.h"

// A door is a live token of the role door, and its rules are part of that token's record.
namespace lintel {

inline bool IsDoor(const Token& token) { return token.role == Role::kDoor && !token.revoke_time; }

// An admin token can call Identify too, and a terminal may have been given one.
inline bool CanAdmit(const Token& token) {
  return (token.role == Role::kDoor || token.role == Role::kAdmin) && !token.revoke_time;
}

// Whether all doors were locked down at once, and have not been reopened at once since.
bool IsSiteLockedDown(const State& state);

// The door's rules, with any required_labels of its token shown as the only set in `allow`.
DoorRules RulesOf(const Token& door);

// The rules by field, as the audit log writes them. Fields that have their default are left out.
std::map<std::string, std::string> RulesAsText(const DoorRules& rules);

absl::Status CheckDoorRules(const DoorRules& rules);

// Changes the rules of the doors with these names, or with no names of every door. The receipt
// holds how many doors that is.
absl::StatusOr<Receipt> UpdateDoors(Engine& engine, const Caller& caller,
                                    const std::vector<std::string>& names,
                                    const std::function<void(DoorRules&)>& change);

// Within a write. Stores and audits nothing if the door has these rules already.
absl::Status SetDoorRules(Edit& edit, Token door, DoorRules rules);

}  // namespace lintel
