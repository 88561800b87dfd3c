#include "tools/eval/report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <map>
#include <set>
#include <system_error>
#include <utility>

namespace lintel::eval {
namespace {

constexpr const char* kReportPage =
#include "report_page.inc"
    ;

std::string CellText(const Json& value, int decimals) {
  if (value.is_null()) return "-";
  if (value.is_number()) return fmt::format("{:.{}f}", value.get<double>(), decimals);
  const std::string quoted = Quoted(value.get<std::string>());
  return quoted.substr(1, quoted.size() - 2);
}

void PrintTable(const Section& section) {
  std::vector<std::string> lines(section.rows.size() + 1);
  for (const Column& column : section.columns) {
    std::vector<std::string> cells = {column.heading};
    for (const Json& row : section.rows)
      cells.push_back(CellText(row[column.key], column.decimals));
    const size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    const bool is_text = section.rows[0][column.key].is_string();
    for (size_t i = 0; i < cells.size(); ++i) {
      lines[i] += fmt::format(fmt::runtime(is_text ? "  {:<{}}" : "  {:>{}}"), cells[i], width);
    }
  }
  fmt::print("\n{}\n{}\n", section.title, fmt::join(lines, "\n"));
  std::fflush(stdout);
}

void PrintFiles(const char* what, const std::map<std::string, std::string>& files) {
  constexpr size_t kShown = 5;
  size_t shown = 0;
  for (const auto& [file, why] : files) {
    if (shown++ == kShown) {
      fmt::print("  and {} more; --json and --report list them\n", files.size() - kShown);
      return;
    }
    fmt::print("  {} {}: {}\n", what, Quoted(file), why);
  }
}

// File names need not be UTF-8.
std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

absl::Status WriteText(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (file << text << '\n' << std::flush) return absl::OkStatus();
  return InvalidArgument("FILE_UNWRITABLE", fmt::format("Cannot write {}: {}.", Quoted(path),
                                                        std::generic_category().message(errno)));
}

Report::Report(const EvalSettings& settings)
    : json_{{"verdict", Json::array()},
            {"version", LINTEL_VERSION},
            {"seed", settings.seed},
            {"studies", Json::array()}} {}

void Report::Open(const std::vector<std::string>& lines) {
  fmt::print("{}\n\n", fmt::join(lines, "\n"));
  json_["verdict"] = lines;
}

void Report::Begin(const std::string& name) {
  json_["studies"].push_back({{"name", name}, {"sections", Json::array()}});
}

void Report::Begin(const std::string& name, const Corpus& corpus) {
  std::set<std::string> tried;
  for (const Photo& photo : corpus.photos) {
    if (photo.role != Role::kGeneric) tried.insert(photo.person);
  }
  const size_t people = tried.size();
  const size_t generic = corpus.People(Role::kGeneric).size();
  fmt::print("{}{}: {} photos of {} people and {} generic people; {} refused; {} files skipped\n",
             json_["studies"].empty() ? "" : "\n", Quoted(name), corpus.photos.size(), people,
             generic, corpus.refused.size(), corpus.skipped.size());
  PrintFiles("skipped", corpus.skipped);
  PrintFiles("refused", corpus.refused);
  std::fflush(stdout);
  json_["studies"].push_back({{"name", name},
                              {"photos", corpus.photos.size()},
                              {"people", people},
                              {"generic_people", generic},
                              {"skipped", corpus.skipped},
                              {"refused", corpus.refused},
                              {"sections", Json::array()}});
}

void Report::Add(Section section) {
  if (section.rows.empty()) return;
  if (!section.columns.empty()) PrintTable(section);
  Json columns = Json::array();
  for (const Column& column : section.columns) {
    columns.push_back(
        {{"key", column.key}, {"heading", column.heading}, {"decimals", column.decimals}});
  }
  json_["studies"].back()["sections"].push_back({{"kind", section.kind},
                                                 {"title", section.title},
                                                 {"note", section.note},
                                                 {"columns", std::move(columns)},
                                                 {"rows", std::move(section.rows)}});
}

absl::Status Report::WriteJson(const std::filesystem::path& path) const {
  return WriteText(path, Dump(json_));
}

absl::Status Report::WriteHtml(const std::filesystem::path& path) const {
  // With no "<" in it, no name can end the script element that holds the results.
  const std::string results = absl::StrReplaceAll(Dump(json_), {{"<", "\\u003c"}});
  return WriteText(path, absl::StrReplaceAll(kReportPage, {{"%RESULTS%", results}}));
}

}  // namespace lintel::eval
