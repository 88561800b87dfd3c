#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/base/types.h"
#include "core/store/database.h"
#include "core/store/schema.h"

namespace lintel {

// These enums are stored and match the API's: never renumber them.
enum class Action {
  kIdentify = 1,
  kVerify = 2,
  kIdentifyStream = 3,
  kEnroll = 4,
  kUpdatePerson = 5,
  kDeletePerson = 6,
  kEraseExpired = 7,
  kExportPerson = 8,
  kAddGeneric = 9,
  kDeleteGeneric = 10,
  kCreateGallery = 11,
  kUpdateGallery = 12,
  kDeleteGallery = 13,
  kSwapGalleries = 14,
  kCreateToken = 15,
  kRevokeToken = 16,
  kBackup = 17,
  kRestore = 18,
  kConfirmRestore = 19,
  kRotateKey = 20,
  kCreatePerson = 21,
  kSuspendPerson = 22,
  kResumePerson = 23,
  kDeletePhoto = 24,
  kUpgradeGallery = 25,
  kRefuseToken = 26,
  kConfirmClock = 27,
  kUpdateDoor = 28,
  kViewRefusedFrame = 29,
  kEnrollRefusedFrame = 30,
};
enum class LivenessCheck {
  kNone = 0,
  kPassed = 1,
  kFailed = 2,
  kOff = 3,
  kExempt = 4,
  kNotPossible = 5
};

// Holds only numbers and sealed bytes, so that an erased person's events no longer identify them.
struct AuditEvent {
  int64_t sequence = 0;  // The order of storing; set by AppendAudit.
  int64_t id = 0;        // Random, and known before the event is stored.
  Time time;
  Action action = Action::kIdentify;
  RecordNumber token = 0;
  RecordNumber gallery = 0;
  RecordNumber subject = 0;  // What was changed, or who was recognised or nearly so.
  // In Verify: whose id or card was shown, or -1 if it is nobody's.
  RecordNumber claimed = 0;
  int64_t revision = 0;
  Decision decision = Decision::kNone;
  Refusal refusal = Refusal::kNone;
  LivenessCheck liveness = LivenessCheck::kNone;
  std::optional<double> score;
  std::optional<double> threshold;
  // The creation time of the changed record. A restore makes the store reuse record numbers, and
  // the number with this time is still unique.
  std::optional<Time> subject_created;
  std::string details;  // See core/site/event_details.h.
};

int64_t NewEventId();

// An event must match every field that is set.
struct AuditQuery {
  std::optional<int64_t> id;
  std::optional<RecordNumber> person;  // As subject or as claimed.
  std::optional<std::vector<RecordNumber>> tokens;
  std::optional<std::vector<RecordNumber>> galleries;
  // An event must have one of the values in each list that is not empty.
  std::vector<Action> actions;
  std::vector<Decision> decisions;
  std::vector<Refusal> refusals;
  std::optional<Time> start, end;
  // With `after`, events past that sequence come oldest first; otherwise newest first.
  std::optional<int64_t> after, before;
  size_t limit = 1000;
};

// Call it in a write transaction, which must then call CountEvents and WriteHead.
absl::Status AppendAudit(Database& database, Head& head, const AuditEvent& event);

absl::StatusOr<std::vector<AuditEvent>> ReadAudit(Database& database, const AuditQuery& query);

// Visits the refusals that kIsMiss selects: faces that were not recognised, but came close to a
// person or came with their card. Filters only by the query's tokens, galleries and times, and sets
// only each event's gallery, subject, claimed, score and threshold.
absl::Status VisitMisses(Database& database, const AuditQuery& query,
                         const std::function<void(const AuditEvent&)>& visit);

}  // namespace lintel
