#include "core/engine/galleries.h"

#include <fmt/core.h>

#include "core/engine/validation.h"
#include "core/model/quad_tree/random_quad_tree.h"
#include "core/model/wide/wide_lra.h"

namespace lintel {
namespace {

absl::Status CheckOptions(const GalleryOptions& options) {
  if (options.method == Method::kRandomQuadTree) {
    if (options.features != Features::kPixel) {
      return InvalidArgument(
          "INVALID_OPTIONS",
          "METHOD_RANDOM_QUAD_TREE takes FEATURES_PIXEL only. Set that, or leave "
          "the features unset.");
    }
    RETURN_IF_ERROR(Validate(options.quad_tree));
  } else if (options.quad_tree != QuadTreeOptions()) {
    return InvalidArgument("INVALID_OPTIONS",
                           "quad_tree is for METHOD_RANDOM_QUAD_TREE. Set that, or leave it out.");
  }
  if (options.features != Features::kEmbedding && !options.embedder.empty()) {
    return InvalidArgument("INVALID_OPTIONS",
                           "embedder is for FEATURES_EMBEDDING. Set that, or leave it out.");
  }
  const Duration grace = options.erase_expired_after.value_or(Duration());
  if (grace < Duration() || grace > std::chrono::years(100)) {
    return InvalidArgument("INVALID_OPTIONS", "erase_expired_after must be from 0 to 100 years.");
  }
  return absl::OkStatus();
}

absl::Status CheckRate(double rate, const Equipment& equipment) {
  const std::optional<Calibration>& calibration = equipment.calibration;
  const double least = calibration ? calibration->min_rate : kWideMinRate;
  const double most = calibration ? calibration->max_rate : kWideMaxRate;
  if (rate >= least && rate <= most) return absl::OkStatus();
  return InvalidArgument(
      "RATE_UNSUPPORTED",
      fmt::format("max_false_accept_rate is {}, which this gallery's model cannot "
                  "support. Choose from {} to {}.",
                  rate, least, most));
}

absl::Status AddGallery(Edit& edit, const std::string& id, const GalleryOptions& options) {
  ASSIGN_OR_RETURN(
      const Number number,
      edit.store.Add(RecordKind::kGallery, 0, Encode(GalleryRecord{id, options, "", edit.now})));
  return edit.Audit(Action::kCreateGallery, number);
}

absl::Status SaveGallery(Edit& edit, Number number, const GalleryRecord& record) {
  return edit.store.Replace({number, RecordKind::kGallery}, Encode(record));
}

std::string DescribeFeatures(const GalleryOptions& options) {
  switch (options.features) {
    case Features::kEmbedding:
      return fmt::format("embeddings from {}", options.embedder);
    case Features::kLbp:
      return "LBP features";
    case Features::kGabor:
      return "Gabor features";
    case Features::kPixel:
      break;
  }
  return "pixels";
}

}  // namespace

absl::Status EnsureDefaultGallery(Engine& engine) {
  if (engine.state()->FindGallery(kDefaultGallery).ok()) return absl::OkStatus();
  const auto add = [](Edit& edit) {
    if (edit.state.FindGallery(kDefaultGallery).ok()) return absl::OkStatus();
    return AddGallery(edit, kDefaultGallery, {.embedder = kDefaultEmbedder});
  };
  return engine.Write({}, add).status();
}

absl::StatusOr<int64_t> CreateGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      const GalleryOptions& options) {
  RETURN_IF_ERROR(CheckName("gallery_id", id));
  RETURN_IF_ERROR(CheckOptions(options));
  ASSIGN_OR_RETURN(const Equipment equipment, Equip(engine.models(), {.options = options}));
  RETURN_IF_ERROR(CheckRate(options.max_false_accept_rate, equipment));
  return RevisionOf(engine.Write(caller, [&](Edit& edit) {
    if (edit.state.FindGallery(id).ok()) {
      return AlreadyExists("GALLERY_EXISTS",
                           fmt::format("There is a gallery \"{}\" already. Choose another id, or "
                                       "change it with UpdateGallery.",
                                       id));
    }
    if (edit.state.galleries.size() >= kMaxGalleries) {
      return ResourceExhausted(
          "TOO_MANY_GALLERIES",
          fmt::format("A server holds at most {} galleries. Delete one first.", kMaxGalleries));
    }
    return AddGallery(edit, id, options);
  }));
}

absl::StatusOr<int64_t> UpdateGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      const GalleryUpdate& update) {
  return RevisionOf(engine.Write(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(id));
    GalleryRecord record = gallery->record;
    GalleryOptions& options = record.options;
    options.liveness_required = update.liveness_required.value_or(options.liveness_required);
    options.max_false_accept_rate =
        update.max_false_accept_rate.value_or(options.max_false_accept_rate);
    options.erase_expired_after = update.erase_expired_after.value_or(options.erase_expired_after);
    RETURN_IF_ERROR(CheckOptions(record.options));
    if (record.options == gallery->record.options) return absl::OkStatus();
    const double rate = record.options.max_false_accept_rate;
    if (rate != gallery->record.options.max_false_accept_rate) {
      RETURN_IF_ERROR(gallery->equipment.status());
      RETURN_IF_ERROR(CheckRate(rate, *gallery->equipment));
    }
    RETURN_IF_ERROR(SaveGallery(edit, gallery->number, record));
    return edit.Audit(Action::kUpdateGallery, gallery->number);
  }));
}

absl::StatusOr<int64_t> DeleteGallery(Engine& engine, const Caller& caller, const std::string& id,
                                      bool force) {
  if (id == kDefaultGallery) {
    return FailedPrecondition("DEFAULT_GALLERY",
                              "The gallery \"default\" always exists. To erase all that it holds, "
                              "swap it with a new gallery and delete that one.");
  }
  return RevisionOf(engine.Erase(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(id));
    if (gallery->people.size() > 0 && !force) {
      return FailedPrecondition("GALLERY_NOT_EMPTY",
                                fmt::format("The gallery \"{}\" holds {} people. Set `force` to "
                                            "erase them with it.",
                                            id, gallery->people.size()));
    }
    RETURN_IF_ERROR(edit.store.Erase({gallery->number, RecordKind::kGallery}));
    return edit.Audit(Action::kDeleteGallery, gallery->number);
  }));
}

absl::StatusOr<int64_t> SwapGalleries(Engine& engine, const Caller& caller, const std::string& id,
                                      const std::string& other_id) {
  if (id == other_id) {
    return InvalidArgument("INVALID_FIELD", "Both ids are the same. Name two galleries.");
  }
  return RevisionOf(engine.Write(caller, [&](Edit& edit) -> absl::Status {
    for (const auto& [from, to] : {std::pair(id, other_id), std::pair(other_id, id)}) {
      ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(from));
      GalleryRecord record = gallery->record;
      record.id = to;
      RETURN_IF_ERROR(SaveGallery(edit, gallery->number, record));
      RETURN_IF_ERROR(edit.Audit(Action::kSwapGalleries, gallery->number));
    }
    return absl::OkStatus();
  }));
}

absl::Status AdmitTemplates(Edit& edit, const Gallery& gallery, const std::string& recipe,
                            size_t growth) {
  if (recipe != gallery.equipment->reader->Recipe()) return GalleryChanged();
  if (growth > gallery.room) {
    return ResourceExhausted(
        "GALLERY_FULL",
        fmt::format("The gallery \"{}\" has room for {} more photos, and this needs {}. Delete "
                    "people or generic subjects, or use another gallery.",
                    gallery.record.id, gallery.room, growth));
  }
  if (!gallery.record.recipe.empty()) return absl::OkStatus();
  GalleryRecord record = gallery.record;
  record.recipe = recipe;
  return SaveGallery(edit, gallery.number, record);
}

bool RateIsExtrapolated(const Gallery& gallery) {
  if (!gallery.equipment.ok()) return false;
  const std::optional<Calibration>& calibration = gallery.equipment->calibration;
  return !calibration || calibration->Extrapolates(gallery.people.size(),
                                                   gallery.record.options.max_false_accept_rate);
}

std::string Describe(const Gallery& gallery) {
  const GalleryOptions& options = gallery.record.options;
  std::string text = fmt::format("{} on {}, set to admit at most {:g}% of strangers.",
                                 options.method == Method::kLra ? "LRA" : "Random Quad-Tree",
                                 DescribeFeatures(options), 100 * options.max_false_accept_rate);
  if (!gallery.equipment.ok()) return text + " It cannot take photos: see its problem.";
  if (options.features != Features::kEmbedding) {
    text +=
        " That rate is extrapolated from how alike the enrolled people are, so the gallery ranks "
        "but never matches while it has fewer than 10.";
  } else if (RateIsExtrapolated(gallery)) {
    text +=
        " At this size that rate is extrapolated beyond what was measured: check it on the site's "
        "own photos with lintel-eval.";
  } else {
    text += " That rate was measured for galleries of this size.";
  }
  if (!gallery.equipment->advice.empty()) text += " " + gallery.equipment->advice;
  if (!options.liveness_required) {
    text += " Liveness is off, so a printed photo can open the door.";
  } else if (options.input == Input::kAligned) {
    text +=
        " Liveness cannot be checked in aligned crops, so nobody matches until it is set to off.";
  }
  return text;
}

}  // namespace lintel
