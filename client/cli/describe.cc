#include "client/cli/describe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "client/cli/dates.h"
#include "client/text/printable.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

// Quotes users' text, so that it cannot be mistaken for further fields.
std::string InQuotes(const std::string& text) {
  return "\"" + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + "\"";
}

std::string DescribeLacking(const v1::GalleryUpgrade& upgrade) {
  if (upgrade.lacking_person_ids().empty()) return std::to_string(upgrade.lacking_count());
  const bool more = upgrade.lacking_count() > upgrade.lacking_person_ids_size();
  return fmt::format("{}: {}{}", upgrade.lacking_count(),
                     absl::StrJoin(upgrade.lacking_person_ids(), ", "),
                     more ? ", and others that `lintel person list --lacking-upgrade` shows" : "");
}

// A quoted cell that is safe from formula injection: text that begins like a formula gets a leading
// apostrophe. So does text after each semicolon, since Excel starts a new cell there, despite the
// quotes, in locales where that is the separator.
std::string CsvCell(const std::string& raw) {
  std::vector<std::string> parts = absl::StrSplit(Printable(raw), ';');
  for (std::string& part : parts) {
    // Fold() strips leading blanks, and turns a full-width "=" or "+" into ASCII.
    const std::string plain = Fold(part);
    const size_t first = plain.find_first_not_of("\" ");
    if (first != plain.npos && absl::StrContains("=+-@", plain[first])) part.insert(0, 1, '\'');
  }
  return "\"" + absl::StrReplaceAll(absl::StrJoin(parts, ";"), {{"\"", "\"\""}}) + "\"";
}

using NamedValues = std::vector<std::pair<const char*, std::string>>;

// The event's fields in the order of the CSV's columns, except time, action, decision and changes.
NamedValues EventFields(const v1::AuditEvent& event) {
  const bool decided = event.decision() != v1::DECISION_UNSPECIFIED;
  const v1::TokenRefusal& refusal = event.token_refusal();
  return {{"by", event.token_name()},
          {"gallery", event.gallery_id()},
          {"person", event.near_miss() ? "" : event.person_id()},
          {"near-miss", event.near_miss() ? event.person_id() : ""},
          {"name", event.display_name()},
          {"claimed", event.claimed_person_id()},
          {"card", event.claimed_card()},
          {"token", event.subject_token_name()},
          {"reason",
           event.reason() != v1::REASON_UNSPECIFIED ? EnumWord(event.reason()) : refusal.reason()},
          {"score", event.has_score() ? fmt::format("{:.3f}", event.score()) : ""},
          {"threshold", event.has_threshold() ? fmt::format("{:.3f}", event.threshold()) : ""},
          {"liveness", decided ? EnumWord(event.liveness()) : ""},
          {"source", event.source()},
          {"rpc", refusal.rpc()},
          {"peer", refusal.peer()},
          {"unrecorded", refusal.unrecorded() > 0 ? std::to_string(refusal.unrecorded()) : ""},
          {"frame", event.refused_event_id()},
          {"event", event.event_id()}};
}

}  // namespace

std::string EnumWord(const google::protobuf::EnumDescriptor* type, int value) {
  const google::protobuf::EnumValueDescriptor* known = type->FindValueByNumber(value);
  if (known == nullptr) return std::to_string(value);  // From a newer server.
  const size_t prefix = type->value(0)->name().rfind("UNSPECIFIED");
  return absl::StrReplaceAll(absl::AsciiStrToLower(known->name().substr(prefix)), {{"_", "-"}});
}

std::string Count(int64_t count, const std::string& one, const std::string& several) {
  if (count == 1) return "1 " + one;
  return fmt::format("{} {}", count, several.empty() ? one + "s" : several);
}

std::string DescribeTime(const google::protobuf::Timestamp& time) {
  // The getter of a message field that is not set returns the default instance.
  return &time == &google::protobuf::Timestamp::default_instance()
             ? ""
             : FormatDate(FromTimestamp(time));
}

std::string DescribeLabels(const std::map<std::string, std::string>& labels) {
  return Printable(absl::StrJoin(labels, "; ", absl::PairFormatter("=")));
}

std::string DescribeLabels(const google::protobuf::Map<std::string, std::string>& labels) {
  return DescribeLabels(std::map<std::string, std::string>(labels.begin(), labels.end()));
}

std::string Tabulate(const Rows& rows) {
  // One long cell should not push every row off the screen.
  constexpr size_t kWidestPadding = 40;
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(Printable(row[i]).size(), kWidestPadding));
    }
  }
  return absl::StrJoin(rows, "\n", [&](std::string* text, const auto& row) {
    for (size_t i = 0; i < row.size(); ++i)
      *text += fmt::format("{:{}}  ", Printable(row[i]), widths[i]);
    absl::StripTrailingAsciiWhitespace(text);
  });
}

std::string TabulateFields(Rows rows) {
  std::erase_if(rows, [](const auto& row) { return row.back().empty(); });
  return Tabulate(rows);
}

std::string DescribePerson(const v1::Person& person) {
  Rows rows = {{"Id", person.person_id()},
               {"Name", person.display_name()},
               {"State", EnumWord(person.state())},
               {"Suspended", DescribeTime(person.suspension().time())},
               {"Reason", person.suspension().reason()},
               {"Cards", absl::StrJoin(person.cards(), ", ")},
               {"Labels", DescribeLabels(person.labels())},
               {"Valid from", DescribeTime(person.valid_from())},
               {"Expires", DescribeTime(person.valid_until())},
               {"Enrolled", DescribeTime(person.create_time())},
               {"Import sources", absl::StrJoin(person.sources(), ", ")},
               {"Revision", std::to_string(person.revision())}};
  for (const v1::Photo& photo : person.photos()) {
    rows.push_back({"Photo", DescribeTime(photo.enroll_time()) + "  SHA-256 " + photo.sha256()});
  }
  return TabulateFields(rows);
}

std::string DescribeGallery(const v1::Gallery& gallery) {
  const v1::GalleryOptions& options = gallery.options();
  const v1::QuadTreeOptions& trees = options.quad_tree();
  const v1::GalleryUpgrade& upgrade = gallery.upgrade();
  const double days =
      absl::FDivDuration(absl::Seconds(options.erase_expired_after().seconds()), absl::Hours(24));
  return TabulateFields(
      {{"Gallery", gallery.gallery_id()},
       {"Problem", gallery.problem()},
       {"People", std::to_string(gallery.person_count())},
       {"Generic subjects", std::to_string(gallery.generic_subject_count())},
       {"Features", EnumWord(options.features())},
       {"Embedder", options.embedder()},
       {"Upgrading to", upgrade.embedder()},
       {"  People lacking", gallery.has_upgrade() ? DescribeLacking(upgrade) : ""},
       {"  Generic subjects lacking", absl::StrJoin(upgrade.lacking_subject_ids(), ", ")},
       {"Method", EnumWord(options.method())},
       {"Quad-tree",
        options.method() != v1::METHOD_RANDOM_QUAD_TREE
            ? ""
            : fmt::format("{} trees, alpha {}, split threshold {}, seed {}", trees.trees(),
                          trees.alpha(), trees.split_threshold(), trees.seed())},
       {"Input", EnumWord(options.input())},
       {"Liveness", EnumWord(options.liveness())},
       {"Stranger rate", fmt::format("{}{}", options.max_false_accept_rate(),
                                     gallery.rate_extrapolated() ? " (extrapolated)" : "")},
       {"Erases the expired",
        options.has_erase_expired_after() ? fmt::format("after {:g}d", days) : "never"},
       {"Created", DescribeTime(gallery.create_time())},
       {"Description", gallery.description()}});
}

std::string DescribeTokenLimits(const v1::Token& token) {
  std::vector<std::string> limits = {
      token.gallery_ids().empty() ? "every gallery"
                                  : "only gallery " + absl::StrJoin(token.gallery_ids(), ", ")};
  if (!token.required_labels().empty())
    limits.push_back("requires " + DescribeLabels(token.required_labels()));
  if (token.rules().lockdown()) limits.emplace_back("locked down");
  if (token.liveness_exempt()) limits.emplace_back("exempt from liveness");
  if (token.searches_per_minute() != 0)
    limits.push_back(fmt::format("{} searches a minute", token.searches_per_minute()));
  if (!token.confined_labels().empty())
    limits.push_back("confined to " + DescribeLabels(token.confined_labels()));
  if (token.has_max_validity()) {
    limits.push_back("admits for at most " +
                     absl::FormatDuration(absl::Seconds(token.max_validity().seconds())));
  }
  if (token.has_expire_time()) limits.push_back("expires " + DescribeTime(token.expire_time()));
  return Printable(absl::StrJoin(limits, "; "));
}

std::string DescribeChanges(const google::protobuf::RepeatedPtrField<v1::FieldChange>& changes) {
  return Printable(
      absl::StrJoin(changes, ", ", [](std::string* text, const v1::FieldChange& change) {
        *text += fmt::format("{} {} -> {}", change.field(),
                             change.has_from() ? InQuotes(change.from()) : "none",
                             change.has_to() ? InQuotes(change.to()) : "none");
      }));
}

std::string DescribeEvent(const v1::AuditEvent& event) {
  std::string line = DescribeTime(event.time()) + " " + EnumWord(event.action());
  if (event.decision() != v1::DECISION_UNSPECIFIED) line += " " + EnumWord(event.decision());
  for (const auto& [name, value] : EventFields(event)) {
    if (value.empty()) continue;
    line += fmt::format(" {}={}", name,
                        value.find_first_of(" \"=") == std::string::npos ? value : InQuotes(value));
  }
  if (!event.changes().empty()) line += " changed: " + DescribeChanges(event.changes());
  return Printable(line);
}

std::string EventCsvHeader() {
  std::string line = "time,action,decision";
  for (const auto& [name, value] : EventFields({})) line += fmt::format(",{}", name);
  return line + ",changes";
}

std::string EventAsCsv(const v1::AuditEvent& event) {
  const bool decided = event.decision() != v1::DECISION_UNSPECIFIED;
  std::string line = fmt::format("{},{},{}", DescribeTime(event.time()), EnumWord(event.action()),
                                 decided ? EnumWord(event.decision()) : "");
  for (const auto& [name, value] : EventFields(event)) {
    // CsvCell would take a negative score for a formula.
    const bool verbatim = value.empty() || name == std::string_view("score");
    line += "," + (verbatim ? value : CsvCell(value));
  }
  return line + "," + CsvCell(DescribeChanges(event.changes()));
}

}  // namespace lintel::cli
