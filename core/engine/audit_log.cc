#include "core/engine/audit_log.h"

#include <fmt/core.h>

#include <charconv>

#include "core/engine/tokens.h"
#include "core/engine/validation.h"

namespace lintel {
namespace {

absl::StatusOr<int64_t> ParseEventId(const std::string& text) {
  uint64_t id = 0;
  const char* end = text.data() + text.size();
  if (text.size() != 16 || std::from_chars(text.data(), end, id, 16).ptr != end) {
    return InvalidArgument("INVALID_FIELD",
                           "event_id must be the 16 hexadecimal digits from a reply.");
  }
  return static_cast<int64_t>(id);
}

// A door that was given a new token keeps its name, and so its history.
absl::StatusOr<std::vector<Number>> TokensNamed(const State& state, const std::string& name) {
  RETURN_IF_ERROR(CheckName("token_name", name));
  std::vector<Number> numbers;
  state.tokens.ForEach([&](const auto& token) {
    if (token->name == name) numbers.push_back(token->number);
  });
  if (!numbers.empty()) return numbers;
  return NotFound("TOKEN_NOT_FOUND",
                  fmt::format("No token was ever named \"{}\". ListTokens shows them.", name));
}

}  // namespace

absl::StatusOr<AuditQuery> Resolve(const State& state, const Token& reader,
                                   const AuditFilter& filter) {
  AuditQuery query{.start = filter.start, .end = filter.end};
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
      if (const Number* number = state.gallery_numbers.Find(id))
        query.galleries->push_back(*number);
    }
  }
  return query;
}

AuditNames NamesIn(const State& state, const AuditEvent& event) {
  // Numbers are unique across kinds, so a subject is found only among its own.
  const auto token_name = [&](Number number) {
    const auto* token = state.tokens.Find(number);
    return token != nullptr ? (*token)->name : "";
  };
  AuditNames names{.token = token_name(event.token), .subject_token = token_name(event.subject)};
  if (const auto* gallery = state.galleries.Find(event.gallery)) {
    const auto person_id = [&](Number number) {
      const auto* person = (*gallery)->people.Find(number);
      return person != nullptr ? (*person)->id : "";
    };
    names.gallery = (*gallery)->record.id;
    names.person = person_id(event.subject);
    names.claimed_person = person_id(event.claimed);
  }
  return names;
}

std::string FormatEventId(int64_t id) { return fmt::format("{:016x}", static_cast<uint64_t>(id)); }

}  // namespace lintel
