#include "tools/eval/corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/features/classic/classic_features.h"
#include "core/model/narrow/narrow_lra.h"
#include "core/model/quad_tree/random_quad_tree.h"
#include "core/model/wide/wide_lra.h"
#include "tools/eval/parallel.h"

namespace lintel::eval {
namespace {

absl::StatusOr<std::vector<FeatureTable>> EmptyTables(const EvalSettings& settings) {
  const bool needs_models = !settings.aligned || std::ranges::count(settings.features, "embedding");
  const ModelLibrary library(needs_models ? settings.models : "");
  std::vector<FeatureTable> tables;
  for (const std::string& name : settings.features) {
    FeatureTable& table = tables.emplace_back(FeatureTable{name});
    const Input input = settings.aligned ? Input::kAligned : Input::kPhoto;
    ASSIGN_OR_RETURN(table.reader,
                     library.MakeReader({FeatureNames().at(name), input, settings.embedder}));
    if (name != "embedding") continue;
    ASSIGN_OR_RETURN(const Manifest manifest, library.EmbedderManifest(settings.embedder));
    ASSIGN_OR_RETURN(table.calibration, Calibration::From(manifest.calibration));
  }
  return tables;
}

// One reading for each table.
using Readings = absl::StatusOr<std::vector<Reading>>;

Readings ReadForTables(const std::vector<FeatureTable>& tables, const Photo& photo,
                       Purpose purpose) {
  std::vector<Reading> readings;
  for (const FeatureTable& table : tables) {
    ASSIGN_OR_RETURN(readings.emplace_back(), ReadPhoto(*table.reader, photo, purpose));
  }
  return readings;
}

Purpose PurposeOf(Role role, Purpose usual) {
  if (role == Role::kGeneric || usual == Purpose::kGeneric) return Purpose::kGeneric;
  return role == Role::kGallery ? Purpose::kEnroll : usual;
}

void AppendTemplate(Template features, FeatureTable& table) {
  if (table.name == "lbp-plain") {
    table.counts.push_back(features.empty() ? features : PlainLbpCounts(features));
    if (!features.empty()) features = Standardised(table.counts.back()).value_or(Template());
  }
  table.templates.push_back(std::move(features));
}

}  // namespace

std::string InPlainWords(Refusal refusal) {
  static const std::map<Refusal, std::string> words = {
      {Refusal::kNoFace, "no face"},
      {Refusal::kMultipleFaces, "several faces"},
      {Refusal::kFaceTooSmall, "too small"},
      {Refusal::kBlurred, "blurred"},
      {Refusal::kTooDark, "too dark"},
      {Refusal::kTurned, "turned away"},
      {Refusal::kCovered, "covered"},
      {Refusal::kTooBright, "too bright"},
      {Refusal::kCutOff, "cut off"},
      {Refusal::kFlatImage, "flat image"},
      {Refusal::kNotAPhoto, "not a photo"},
      {Refusal::kHeavyGlasses, "heavy glasses"},
      {Refusal::kWrongColours, "wrong colours: check the camera"},
      {Refusal::kStretched, "stretched: check the camera"},
      {Refusal::kSpoofSuspected, "not live"},
      {Refusal::kGreyImage, "grey, so not checked as live"},
      {Refusal::kTightCrop, "cropped, so not checked as live"},
      {Refusal::kUnknownFace, "not recognised"},
      {Refusal::kTooCloseToCall, "too like two people"},
      {Refusal::kGalleryTooSmall, "too few people enrolled"}};
  const auto found = words.find(refusal);
  return found == words.end() ? "refused" : found->second;
}

const std::map<std::string, Features>& FeatureNames() {
  static const std::map<std::string, Features> names = {{"embedding", Features::kEmbedding},
                                                        {"lbp", Features::kLbp},
                                                        {"lbp-plain", Features::kLbp},
                                                        {"gabor", Features::kGabor},
                                                        {"pixel", Features::kPixel}};
  return names;
}

std::unique_ptr<Model> FeatureTable::MakeModel(Method method,
                                               const QuadTreeOptions& options) const {
  if (calibration) return MakeNarrowLra(reader->TemplateSize(), *calibration);
  return method == Method::kLra ? MakeWideLra(reader->TemplateSize()) : MakeRandomQuadTree(options);
}

std::vector<Template> FeatureTable::Gather(const std::vector<int>& photos) const {
  std::vector<Template> gathered;
  for (const int photo : photos) {
    if (!templates[photo].empty()) gathered.push_back(templates[photo]);
  }
  return gathered;
}

std::vector<std::vector<int>> Corpus::People(Role role) const {
  std::map<std::string, std::vector<int>> by_name;
  for (size_t i = 0; i < photos.size(); ++i) {
    if (photos[i].role == role) by_name[photos[i].person].push_back(i);
  }
  std::vector<std::vector<int>> people;
  people.reserve(by_name.size());
  for (auto& [name, own] : by_name) people.push_back(std::move(own));
  return people;
}

absl::StatusOr<Reading> ReadPhoto(const Reader& reader, const Photo& photo, Purpose purpose) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadSmallFile(photo.path, kMaxImageBytes));
  return reader.Read({bytes}, purpose);
}

absl::StatusOr<Corpus> ReadCorpus(PhotoList list, const EvalSettings& settings, Purpose purpose) {
  Corpus corpus{.skipped = std::move(list.skipped)};
  ASSIGN_OR_RETURN(corpus.tables, EmptyTables(settings));
  std::vector<Readings> all(list.photos.size());
  InParallel("reading photos", all.size(), settings.threads, [&](size_t i) {
    all[i] = ReadForTables(corpus.tables, list.photos[i], PurposeOf(list.photos[i].role, purpose));
  });
  bool any_face = false;
  for (size_t i = 0; i < all.size(); ++i) {
    const Photo& photo = list.photos[i];
    if (!all[i].ok()) {
      // Anything else, such as a missing model, is not this file's fault.
      if (!absl::IsInvalidArgument(all[i].status())) return all[i].status();
      corpus.skipped[photo.path] = std::string(all[i].status().message());
      continue;
    }
    corpus.photos.push_back(photo);
    for (size_t t = 0; t < corpus.tables.size(); ++t) {
      Reading& reading = (*all[i])[t];
      if (reading.features.empty() && photo.role != Role::kPrint) {
        corpus.refused[photo.path] = InPlainWords(reading.refusal);
      }
      any_face |= !reading.features.empty();
      AppendTemplate(std::move(reading.features), corpus.tables[t]);
    }
    corpus.readings.push_back(std::move((*all[i])[0]));
  }
  if (any_face) return corpus;
  const auto& [file, why] = *(corpus.refused.empty() ? corpus.skipped : corpus.refused).begin();
  return InvalidArgument(
      "TOO_FEW_PHOTOS",
      fmt::format("No file gave a usable face; the first is {} ({}).{}", Quoted(file), why,
                  settings.aligned ? "" : " For ready face crops, add --aligned."));
}

absl::Status CheckRoom(const Model& model, size_t templates) {
  if (templates <= model.Room()) return absl::OkStatus();
  return ResourceExhausted("GALLERY_FULL",
                           "That is more photos than the server holds in a gallery of this kind. "
                           "Use fewer people, photos or generic photos.");
}

absl::Status AddGenericPeople(const Corpus& corpus, const FeatureTable& table,
                              RecordNumber first_number, Model& model) {
  RecordNumber number = first_number;
  for (const std::vector<int>& own : corpus.People(Role::kGeneric)) {
    const std::vector<Template> images = table.Gather(own);
    RETURN_IF_ERROR(CheckRoom(model, images.size()));
    if (images.size() > 1) model.AddGeneric(number++, images);
  }
  return absl::OkStatus();
}

}  // namespace lintel::eval
