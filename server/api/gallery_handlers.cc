#include "core/access/tokens.h"
#include "core/people/galleries.h"
#include "core/people/upgrade.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {
namespace {

static_assert(static_cast<int>(Features::kPixel) == v1::Features_MAX);
static_assert(static_cast<int>(Method::kRandomQuadTree) == v1::Method_MAX);
static_assert(static_cast<int>(Input::kAligned) == v1::Input_MAX);

// `options`, with each one that `given` sets replaced.
absl::StatusOr<GalleryOptions> WithGivenOptions(GalleryOptions options,
                                                const v1::GalleryOptions& given) {
  if (!v1::Features_IsValid(given.features()) || !v1::Method_IsValid(given.method()) ||
      !v1::Input_IsValid(given.input()) || !v1::Liveness_IsValid(given.liveness())) {
    return InvalidArgument(
        "INVALID_OPTIONS",
        "An option has a value that this server does not know. Use the values in "
        "its resources.proto.");
  }
  if (given.features() != 0) options.features = static_cast<Features>(given.features());
  if (given.method() != 0) options.method = static_cast<Method>(given.method());
  if (given.input() != 0) options.input = static_cast<Input>(given.input());
  if (given.liveness() != 0) options.liveness_required = given.liveness() != v1::LIVENESS_OFF;
  if (given.max_false_accept_rate() != 0)
    options.max_false_accept_rate = given.max_false_accept_rate();
  if (!given.embedder().empty()) options.embedder = given.embedder().substr(0, 256);
  if (given.has_erase_expired_after()) {
    options.erase_expired_after = FromProto(given.erase_expired_after());
  }
  const v1::QuadTreeOptions& trees = given.quad_tree();
  if (trees.has_trees()) options.quad_tree.trees = trees.trees();
  if (trees.has_alpha()) options.quad_tree.alpha = trees.alpha();
  if (trees.has_split_threshold()) options.quad_tree.split_threshold = trees.split_threshold();
  if (trees.seed() != 0) options.quad_tree.seed = trees.seed();
  return options;
}

v1::GalleryOptions OptionsToProto(const GalleryOptions& options) {
  v1::GalleryOptions out;
  out.set_features(static_cast<v1::Features>(options.features));
  out.set_method(static_cast<v1::Method>(options.method));
  out.set_input(static_cast<v1::Input>(options.input));
  out.set_liveness(options.liveness_required ? v1::LIVENESS_REQUIRED : v1::LIVENESS_OFF);
  out.set_max_false_accept_rate(options.max_false_accept_rate);
  out.set_embedder(options.embedder);
  if (options.erase_expired_after) {
    *out.mutable_erase_expired_after() = ToProto(*options.erase_expired_after);
  }
  if (options.method == Method::kRandomQuadTree) {
    v1::QuadTreeOptions& trees = *out.mutable_quad_tree();
    trees.set_trees(options.quad_tree.trees);
    trees.set_alpha(options.quad_tree.alpha);
    trees.set_split_threshold(options.quad_tree.split_threshold);
    trees.set_seed(options.quad_tree.seed);
  }
  return out;
}

v1::Gallery GalleryToProto(const Call& call, const Gallery& gallery) {
  v1::Gallery out;
  out.set_gallery_id(gallery.record.id);
  *out.mutable_options() = OptionsToProto(gallery.record.options);
  out.set_person_count(std::ssize(gallery.people));
  out.set_generic_subject_count(std::ssize(gallery.generic_subjects));
  out.set_description(Describe(gallery));
  out.set_rate_extrapolated(RateIsExtrapolated(gallery));
  *out.mutable_create_time() = ToProto(gallery.record.create_time);
  absl::Status problem = gallery.recognizer.status();
  if (gallery.record.upgrade) {
    problem.Update(gallery.upgrade_recognizer.status());
    const UpgradeProgress progress = ProgressOfUpgrade(gallery, call.engine().Now());
    v1::GalleryUpgrade& upgrade = *out.mutable_upgrade();
    upgrade.set_embedder(gallery.record.upgrade->embedder);
    upgrade.set_lacking_count(static_cast<int64_t>(progress.people_lacking));
    if (!call.token()->IsConfined()) {
      for (const std::string& id : progress.first_lacking) upgrade.add_lacking_person_ids(id);
      for (const RecordNumber subject : progress.subjects_lacking)
        upgrade.add_lacking_subject_ids(subject);
    }
  }
  out.set_problem(std::string(problem.message()));
  return out;
}

}  // namespace

Result<v1::CreateGalleryResponse> CreateGallery(RequestCall& call,
                                                const v1::CreateGalleryRequest& request) {
  const bool quad_tree = request.options().method() == v1::METHOD_RANDOM_QUAD_TREE;
  ASSIGN_OR_RETURN(
      GalleryOptions options,
      WithGivenOptions({.features = quad_tree ? Features::kPixel : Features::kEmbedding},
                       request.options()));
  if (options.features == Features::kEmbedding && options.embedder.empty()) {
    options.embedder = kDefaultEmbedder;
  }
  return WithRevision<v1::CreateGalleryResponse>(
      lintel::CreateGallery(call.engine(), call.CallerOf(request), request.gallery_id(), options));
}

Result<v1::GetGalleryResponse> GetGallery(RequestCall& call, const v1::GetGalleryRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  v1::GetGalleryResponse response;
  *response.mutable_gallery() = GalleryToProto(call, *gallery);
  response.set_revision(state->head.revision);
  return response;
}

Result<v1::ListGalleriesResponse> ListGalleries(RequestCall& call,
                                                const v1::ListGalleriesRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  return ListPage<v1::ListGalleriesResponse>(
      *state, "galleries", state->galleries, request,
      [&](auto& response, const auto& gallery) -> size_t {
        if (!CheckReach(*call.token(), gallery->record.id).ok()) return 0;
        return (*response.add_galleries() = GalleryToProto(call, *gallery)).ByteSizeLong();
      });
}

Result<v1::UpdateGalleryResponse> UpdateGallery(RequestCall& call,
                                                const v1::UpdateGalleryRequest& request) {
  const std::set<std::string> changeable = {"liveness", "max_false_accept_rate",
                                            "erase_expired_after"};
  ASSIGN_OR_RETURN(const std::set<std::string> fields,
                   FieldsToUpdate(request.update_mask(), request.options(), changeable));
  ASSIGN_OR_RETURN(const GalleryOptions given, WithGivenOptions({}, request.options()));
  ASSIGN_OR_RETURN(const auto gallery, call.engine().state()->FindGallery(request.gallery_id()));
  // With no mask the caller means every option that it sets, so a change to a fixed option is an
  // error and is not ignored.
  v1::GalleryOptions fixed = request.options();
  for (const std::string& name : changeable) {
    v1::GalleryOptions::GetReflection()->ClearField(
        &fixed, v1::GalleryOptions::descriptor()->FindFieldByName(name));
  }
  const GalleryOptions& held = gallery->record.options;
  if (request.update_mask().paths().empty() && *WithGivenOptions(held, fixed) != held) {
    return InvalidArgument(
        "INVALID_OPTIONS",
        "Only liveness, max_false_accept_rate and erase_expired_after can change. "
        "UpgradeGallery changes the embedder; the rest needs a new gallery.");
  }
  GalleryUpdate update;
  if (fields.contains("liveness")) update.liveness_required = given.liveness_required;
  if (fields.contains("max_false_accept_rate"))
    update.max_false_accept_rate = given.max_false_accept_rate;
  if (fields.contains("erase_expired_after"))
    update.erase_expired_after = given.erase_expired_after;
  return WithRevision<v1::UpdateGalleryResponse>(
      lintel::UpdateGallery(call.engine(), call.CallerOf(request), request.gallery_id(), update));
}

Result<v1::DeleteGalleryResponse> DeleteGallery(RequestCall& call,
                                                const v1::DeleteGalleryRequest& request) {
  return WithRevision<v1::DeleteGalleryResponse>(lintel::DeleteGallery(
      call.engine(), call.CallerOf(request), request.gallery_id(), request.force()));
}

Result<v1::UpgradeGalleryResponse> UpgradeGallery(RequestCall& call,
                                                  const v1::UpgradeGalleryRequest& request) {
  const Caller caller = call.CallerOf(request);
  const std::string& id = request.gallery_id();
  const auto take_step = [&]() -> absl::StatusOr<UpgradeStepTaken> {
    if (request.finish()) return FinishUpgrade(call.engine(), caller, id, request.force());
    if (request.cancel()) return CancelUpgrade(call.engine(), caller, id);
    if (request.embedder().empty()) {
      return InvalidArgument("INVALID_FIELD",
                             "Give an embedder to begin, or set finish or cancel.");
    }
    return BeginUpgrade(call.engine(), caller, id, request.embedder().substr(0, 256));
  };
  ASSIGN_OR_RETURN(const UpgradeStepTaken step, take_step());
  v1::UpgradeGalleryResponse response;
  response.set_revision(step.revision);
  response.set_people_without_photo(step.people_without_photo);
  for (const RecordNumber subject : step.subjects_dropped)
    response.add_dropped_subject_ids(subject);
  return response;
}

}  // namespace lintel::rpc
