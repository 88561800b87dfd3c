#include "tools/eval/calibrate/calibrate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>
#include <utility>

#include "tools/eval/calibrate/fit.h"

namespace lintel::eval {
namespace {

constexpr size_t kMaxManifestBytes = size_t{1} << 20;

absl::StatusOr<Json> ReadManifestJson(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> text = ReadSmallFile(path, kMaxManifestBytes);
  Json json = Json::parse(text.value_or(""), nullptr, /*allow_exceptions=*/false);
  if (json.is_object()) return json;
  return InvalidArgument("FILE_UNREADABLE",
                         fmt::format("{} is no manifest in JSON. Name the embedder's file, such as "
                                     "models/{}.json.",
                                     Quoted(path), kDefaultEmbedder));
}

// The manifest as indented JSON, with each pair of numbers on one line.
std::string ManifestText(const Json& manifest) {
  static const std::regex pair(R"(\[\s+([-\d.e]+),\s+([-\d.e]+)\s+\])");
  return std::regex_replace(manifest.dump(2), pair, "[$1, $2]");
}

template <typename Range, typename Predicate>
double PerCent(const Range& range, Predicate predicate) {
  return 100.0 * std::ranges::count_if(range, predicate) / std::max<size_t>(range.size(), 1);
}

const char* UseLabel(bool held_out) { return held_out ? "held out" : "fitted"; }

Section RateSection(std::span<const Cell> cells, const Calibration& calibration) {
  Section section{"table",
                  "Admitted, per cent, at a stranger rate of 0.1%",
                  "One photo a person. A poor camera takes both the enrolments and the frames.",
                  {{"set", "set"},
                   {"camera", "camera"},
                   {"people", "people"},
                   {"use", "use"},
                   {"members_admitted", "members", 1},
                   {"strangers_admitted", "strangers", 2},
                   {"headroom", "headroom", 3}}};
  for (const Cell& cell : cells) {
    const Site& site = *cell.site;
    const char* as_taken = cell.generic ? "as taken, generic learning" : "as taken";
    section.rows.push_back({{"set", site.set},
                            {"camera", site.camera != nullptr ? site.camera->name : as_taken},
                            {"people", cell.people},
                            {"use", UseLabel(site.held_out)},
                            {"members_admitted", 100 * Admitted(cell.members, calibration)},
                            {"strangers_admitted", 100 * Admitted(cell.strangers, calibration)},
                            {"headroom", Headroom(cell, calibration)}});
  }
  return section;
}

Section EnrolmentSection(std::span<const Cell> cells, std::span<const MaskSamples> masks,
                         const Calibration& calibration, double covered_cosine) {
  Section section{
      "table",
      "The checks at enrolment, per cent",
      "Against one enrolled photo. Half the bare faces are dimmed; the masks are drawn.",
      {{"set", "set"},
       {"use", "use"},
       {"duplicates_caught", "duplicates caught", 1},
       {"others_called_duplicates", "others called duplicates", 2},
       {"own_photos_refused", "own further photos refused", 1},
       {"others_photos_taken", "others' taken", 2},
       {"masks_caught", "masks caught", 1},
       {"bare_called_covered", "bare called covered", 2}}};
  const auto duplicate = [&](const ScoredTry& t) { return t.score > calibration.lone_threshold; };
  const auto same = [&](const ScoredTry& t) { return t.score >= calibration.different_below; };
  const auto covered = [&](double cosine) { return cosine > covered_cosine; };
  // Each set has one entry in `masks` and one cell that passes the test below, in the same order.
  auto mask = masks.begin();
  for (const Cell& cell : cells) {
    if (cell.people != 1 || cell.generic || cell.site->camera != nullptr) continue;
    std::vector<ScoredTry> own = cell.members;
    std::erase_if(own, [](const ScoredTry& each) { return each.score == ScoredTry().score; });
    section.rows.push_back({{"set", mask->set},
                            {"use", UseLabel(mask->held_out)},
                            {"duplicates_caught", PerCent(own, duplicate)},
                            {"others_called_duplicates", PerCent(cell.strangers, duplicate)},
                            {"own_photos_refused", 100 - PerCent(own, same)},
                            {"others_photos_taken", PerCent(cell.strangers, same)},
                            {"masks_caught", PerCent(mask->masked, covered)},
                            {"bare_called_covered", PerCent(mask->bare, covered)}});
    ++mask;
  }
  return section;
}

Section ConstantsSection(const Json& manifest) {
  Section section{"table", "The constants", "", {{"name", "name"}, {"value", "value", 5}}};
  for (const auto& [name, value] : manifest["calibration"].items()) {
    section.rows.push_back({{"name", name}, {"value", value}});
  }
  section.rows.push_back({{"name", "covered_cosine"}, {"value", manifest["covered_cosine"]}});
  return section;
}

// If a held-out cell admits too many strangers, raises the thresholds until none does. Returns the
// verdict for the report.
std::string HoldEveryCell(std::span<const Cell> cells, Calibration& calibration) {
  double least_headroom = 1;
  for (const Cell& cell : cells) {
    if (cell.site->held_out) least_headroom = std::min(least_headroom, Headroom(cell, calibration));
  }
  if (least_headroom == 1) return "Nothing was held out, so the fit is unchecked. Add --check.";
  if (least_headroom >= 0) {
    return fmt::format(
        "The rate holds on all that was held out, with a headroom of {:.3f} or more.",
        least_headroom);
  }
  const double rise = std::ceil(-1000 * least_headroom) / 1000;
  for (double* threshold : {&calibration.lone_threshold, &calibration.crowd_threshold}) {
    *threshold = std::round(1000 * (*threshold + rise)) / 1000;
  }
  return fmt::format(
      "The fit did not hold on all that was held out, as the first table shows. So the thresholds "
      "that were written are {:.3f} higher. Check them on other people and cameras.",
      rise);
}

}  // namespace

absl::Status RunCalibration(const CalibrationPlan& plan, const EvalSettings& settings,
                            Report& report) {
  ASSIGN_OR_RETURN(Json manifest, ReadManifestJson(plan.manifest));
  const ModelLibrary library(settings.models);
  ASSIGN_OR_RETURN(const auto reader,
                   library.MakeReader({.embedder = plan.manifest.stem(), .calibrating = true}));
  const std::set<std::string> left_out(plan.people_left_out.begin(), plan.people_left_out.end());
  Evidence evidence;
  for (const bool held_out : {false, true}) {
    for (const std::string& folder : held_out ? plan.held_out_sets : plan.fitted_sets) {
      RETURN_IF_ERROR(
          AddEvidence({folder, held_out}, left_out, *reader, settings.threads, evidence));
    }
  }
  const std::vector<Cell> cells = ScoreCells(evidence.sites, settings.seed, settings.threads);
  ASSIGN_OR_RETURN(Calibration calibration, FitCalibration(evidence.sites, cells));
  Section rates = RateSection(cells, calibration);
  const std::string verdict = HoldEveryCell(cells, calibration);
  if (!Calibration::From(calibration.Constants()).ok()) {
    return FailedPrecondition(
        "CALIBRATION_INVALID",
        "No threshold keeps these strangers out. Check the manifest's input and alignment, and "
        "that nobody is filed under two names; --leave-out skips such people.");
  }
  const double covered_cosine = FitCoveredCosine(evidence.masks);
  manifest["covered_cosine"] = covered_cosine;
  manifest["calibration"] = calibration.Constants();
  RETURN_IF_ERROR(WriteText(plan.manifest, ManifestText(manifest)));

  report.Open({verdict, fmt::format("The constants are in {}. `make build` installs them.",
                                    Quoted(plan.manifest))});
  report.Begin(plan.manifest.stem());
  report.Add(std::move(rates));
  report.Add(EnrolmentSection(cells, evidence.masks, calibration, covered_cosine));
  report.Add(ConstantsSection(manifest));
  return absl::OkStatus();
}

}  // namespace lintel::eval
