#include "core/access/audit_log.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <charconv>

#include "core/access/tokens.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

// A refused face that scores above this fraction of the threshold may well be the nearest person's.
constexpr double kNearMissShare = 0.8;

// A door that was given a new token keeps its name, and so its history.
absl::StatusOr<std::vector<RecordNumber>> TokensNamed(const State& state, const std::string& name) {
  RETURN_IF_ERROR(CheckName("token_name", name));
  std::vector<RecordNumber> numbers;
  state.tokens.ForEach([&](const auto& token) {
    if (token->name == name) numbers.push_back(token->number);
  });
  if (!numbers.empty()) return numbers;
  return NotFound("TOKEN_NOT_FOUND",
                  fmt::format("No token was ever named \"{}\". ListTokens shows them.", name));
}

absl::StatusOr<AuditEvent> NewestEvent(Database& database, AuditQuery query) {
  query.limit = 1;
  ASSIGN_OR_RETURN(const std::vector<AuditEvent> events, ReadAudit(database, query));
  return events.empty() ? AuditEvent() : events[0];
}

}  // namespace

absl::StatusOr<AuditQuery> Resolve(const State& state, const Token& reader,
                                   const AuditFilter& filter) {
  AuditQuery query{.actions = filter.actions,
                   .decisions = filter.decisions,
                   .refusals = filter.refusals,
                   .start = filter.start,
                   .end = filter.end};
  if (!filter.event_id.empty()) {
    ASSIGN_OR_RETURN(query.id, ParseEventId(filter.event_id));
  }
  if (!filter.token_name.empty()) {
    ASSIGN_OR_RETURN(query.tokens, TokensNamed(state, filter.token_name));
  }
  if (!filter.gallery_id.empty() || !filter.person_id.empty()) {
    const std::string id = filter.gallery_id.empty() ? kDefaultGallery : filter.gallery_id;
    RETURN_IF_ERROR(CheckReach(reader, id));
    ASSIGN_OR_RETURN(const auto gallery, state.FindGallery(id));
    if (filter.person_id.empty()) {
      query.galleries = {gallery->number};
    } else {
      ASSIGN_OR_RETURN(const auto person, gallery->FindPerson(filter.person_id));
      query.person = person->number;
    }
  } else if (!reader.gallery_ids.empty()) {
    query.galleries.emplace();
    for (const std::string& id : reader.gallery_ids) {
      if (const RecordNumber* number = state.gallery_numbers.Find(id)) {
        query.galleries->push_back(*number);
      }
    }
  }
  return query;
}

EventText TextOf(const State& state, const AuditEvent& event) {
  // Record numbers are unique across kinds, so a subject that is no token finds none.
  const auto token_name = [&](RecordNumber number) {
    const auto* token = state.tokens.Find(number);
    return token != nullptr ? (*token)->name : "";
  };
  EventText text{.token = token_name(event.token), .subject_token = token_name(event.subject)};
  const auto* found = state.galleries.Find(event.gallery);
  if (found == nullptr) {
    text.details = OpenDetails(event, state.history_key);
    return text;
  }
  const Gallery& gallery = **found;
  const Person* subject = gallery.PersonNumbered(event.subject);
  const Person* claimed = gallery.PersonNumbered(event.claimed);
  // A decision's details are sealed under the claimed person's key, and a change's under its
  // subject's.
  const Person* owner = event.decision == Decision::kNone ? subject : claimed;
  text.details =
      OpenDetails(event, owner != nullptr ? owner->history_key : gallery.record.history_key);
  text.gallery = gallery.record.id;
  if (subject != nullptr) {
    text.person = subject->id;
    text.display_name = subject->details.display_name;
  }
  if (claimed != nullptr) {
    text.claimed_person = claimed->id;
  } else if (!state.WasErased(gallery, text.details.claimed_id)) {
    text.claimed_person = text.details.claimed_id;
  }
  return text;
}

Likeness LikenessOf(const AuditEvent& event) {
  if (!event.score || !event.threshold) return Likeness::kFar;
  if (*event.score > *event.threshold) return Likeness::kRecognised;
  return *event.score > kNearMissShare * *event.threshold ? Likeness::kNearMiss : Likeness::kFar;
}

std::string FormatEventId(int64_t id) { return fmt::format("{:016x}", static_cast<uint64_t>(id)); }

absl::StatusOr<int64_t> ParseEventId(const std::string& text) {
  uint64_t id = 0;
  const char* end = text.data() + text.size();
  if (text.size() != 16 || std::from_chars(text.data(), end, id, 16).ptr != end) {
    return InvalidArgument("INVALID_FIELD",
                           "event_id must be the 16 hexadecimal digits from a reply.");
  }
  return static_cast<int64_t>(id);
}

std::string SubjectRef(RecordNumber number, Time created) {
  return fmt::format("{}-{}", number, ToMicros(created));
}

std::string SubjectRef(const AuditEvent& event) {
  if (!event.subject_created) return "";
  return SubjectRef(event.subject != 0 ? event.subject : event.gallery, *event.subject_created);
}

std::string CursorAfter(const AuditEvent& event) {
  return fmt::format("{}-{}", event.sequence, FormatEventId(event.id));
}

absl::StatusOr<AuditEvent> EventBeforeCursor(Database& database, const std::string& cursor) {
  if (cursor.empty()) return NewestEvent(database, {});
  const std::pair<std::string, std::string> parts = absl::StrSplit(cursor, absl::MaxSplits('-', 1));
  const absl::StatusOr<int64_t> id = ParseEventId(parts.second);
  int64_t sequence = 0;
  if (!id.ok() || !absl::SimpleAtoi(parts.first, &sequence) || sequence > (int64_t{1} << 62)) {
    return InvalidArgument("INVALID_FIELD",
                           "This cursor is not from an audit event. Pass one back as it came.");
  }
  ASSIGN_OR_RETURN(AuditEvent event, NewestEvent(database, {.id = *id}));
  if (event.sequence != 0) return event;
  // The event was pruned, or lost in a restore, which reuses sequence numbers. Resume at that
  // restore, or if there was none, at the start of the log.
  ASSIGN_OR_RETURN(const AuditEvent restore,
                   NewestEvent(database, {.actions = {Action::kRestore}, .before = sequence + 1}));
  return NewestEvent(database, {.before = restore.sequence});
}

}  // namespace lintel
