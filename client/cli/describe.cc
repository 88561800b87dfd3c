#include "client/cli/describe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "client/cli/dates.h"
#include "client/cli/text.h"

namespace lintel::cli {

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
               {"Labels", DescribeLabels(person.labels())},
               {"Valid from", DescribeTime(person.valid_from())},
               {"Expires", DescribeTime(person.valid_until())},
               {"Enrolled", DescribeTime(person.create_time())}};
  for (const v1::Photo& photo : person.photos()) {
    rows.push_back({"Photo", DescribeTime(photo.enroll_time()) + "  SHA-256 " + photo.sha256()});
  }
  return TabulateFields(rows);
}

std::string DescribeGallery(const v1::Gallery& gallery) {
  const v1::GalleryOptions& options = gallery.options();
  const v1::QuadTreeOptions& trees = options.quad_tree();
  const double days =
      absl::FDivDuration(absl::Seconds(options.erase_expired_after().seconds()), absl::Hours(24));
  return TabulateFields(
      {{"Gallery", gallery.gallery_id()},
       {"Problem", gallery.problem()},
       {"People", std::to_string(gallery.person_count())},
       {"Generic subjects", std::to_string(gallery.generic_subject_count())},
       {"Features", EnumWord(options.features())},
       {"Embedder", options.embedder()},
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
  if (token.liveness_exempt()) limits.emplace_back("exempt from liveness");
  if (token.searches_per_minute() != 0)
    limits.push_back(fmt::format("{} searches a minute", token.searches_per_minute()));
  return Printable(absl::StrJoin(limits, "; "));
}

std::string DescribeEvent(const v1::AuditEvent& event) {
  std::string line = DescribeTime(event.time()) + " " + EnumWord(event.action());
  const auto add = [&](std::string_view name, const std::string& value) {
    if (value.empty()) return;
    // In quotes, an id cannot pose as further fields.
    const std::string quoted =
        "\"" + absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}}) + "\"";
    line += fmt::format(" {}={}", name,
                        value.find_first_of(" \"=") == std::string::npos ? value : quoted);
  };
  const bool decided = event.decision() != v1::DECISION_UNSPECIFIED;
  if (decided) line += " " + EnumWord(event.decision());
  add("by", event.token_name());
  add("gallery", event.gallery_id());
  add(decided && event.decision() != v1::DECISION_MATCH ? "nearest" : "person", event.person_id());
  add("claimed", event.claimed_person_id());
  add("token", event.subject_token_name());
  if (event.reason() != v1::REASON_UNSPECIFIED) add("reason", EnumWord(event.reason()));
  if (event.has_score()) add("score", fmt::format("{:.3f}", event.score()));
  if (event.has_threshold()) add("threshold", fmt::format("{:.3f}", event.threshold()));
  if (decided) add("liveness", EnumWord(event.liveness()));
  add("event", event.event_id());
  return Printable(line);
}

}  // namespace lintel::cli
