#include "tools/eval/calibrate/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "core/image/decode.h"
#include "tools/eval/parallel.h"
#include "tools/eval/photo_list.h"

namespace lintel::eval {
namespace {

// Only small sets get simulated cameras. They matter where people share a camera, and each one
// costs another reading of the photos.
constexpr size_t kMostPeopleForCameras = 200;
constexpr size_t kMostPhotosForCameras = 800;
constexpr size_t kMostPhotosForMasks = 600;
constexpr size_t kLeastPeople = 4;

// All that one photo gives.
struct PhotoSamples {
  bool is_image = false;
  Sample as_taken;
  std::vector<Sample> through_cameras;
  std::optional<double> bare, masked;
};

absl::StatusOr<Reading> ReadPixels(const Reader& reader, const cv::Mat& bgr, Purpose purpose) {
  return reader.Read({{bgr.ptr<char>(), bgr.total() * 3}, PixelFormat::kBgr, bgr.cols, bgr.rows},
                     purpose);
}

Sample SampleOf(Reading reading) {
  return {std::move(reading.features), std::move(reading.as_enrolled), reading.degradation};
}

absl::StatusOr<PhotoSamples> ReadSamples(const Reader& reader, const Photo& photo, uint64_t seed,
                                         bool cameras, bool masks) {
  PhotoSamples samples;
  const absl::StatusOr<std::string> file = ReadSmallFile(photo.path, kMaxImageBytes);
  const absl::StatusOr<Image> image = file.ok() ? DecodeImage({*file}) : file.status();
  if (!image.ok()) return samples;
  samples.is_image = true;
  ASSIGN_OR_RETURN(const Reading reading, ReadPixels(reader, image->bgr, Purpose::kProbe));
  samples.as_taken = SampleOf(reading);
  if (!reading.box) return samples;

  const cv::Rect face(reading.box->x, reading.box->y, reading.box->width, reading.box->height);
  cv::RNG random(seed);
  for (const Camera& camera : cameras ? PoorCameras() : std::span<const Camera>()) {
    ASSIGN_OR_RETURN(Reading altered,
                     ReadPixels(reader, camera.alter(image->bgr, face, random), Purpose::kProbe));
    samples.through_cameras.push_back(SampleOf(std::move(altered)));
  }
  if (masks && samples.as_taken.Enrolable()) {
    // Half the bare faces are dimmed, because a dim mouth has less detail and looks more like a
    // mask.
    const cv::Mat bare = random.uniform(0, 2) == 0 ? image->bgr : image->bgr / 3;
    ASSIGN_OR_RETURN(const Reading of_bare, ReadPixels(reader, bare, Purpose::kEnroll));
    ASSIGN_OR_RETURN(const Reading of_masked,
                     ReadPixels(reader, WithMaskDrawn(image->bgr, face, random), Purpose::kEnroll));
    samples.bare = of_bare.masked_cosine;
    samples.masked = of_masked.masked_cosine;
  }
  return samples;
}

// The stride that picks at most `most` of the photos.
size_t StrideFor(size_t photos, size_t most) { return (photos + most - 1) / most; }

}  // namespace

absl::Status AddEvidence(const SetToRead& set, const std::set<std::string>& people_left_out,
                         const Reader& reader, int threads, Evidence& evidence) {
  PhotoList list;
  RETURN_IF_ERROR(AddFolder(set.folder, Role::kDrawn, list));
  std::vector<Photo>& photos = list.photos;
  std::erase_if(photos, [&](const Photo& photo) { return people_left_out.contains(photo.person); });
  std::set<std::string> people;
  for (const Photo& photo : photos) people.insert(photo.person);
  const bool cameras = people.size() <= kMostPeopleForCameras;

  const std::string name = (std::filesystem::absolute(set.folder) / "").parent_path().filename();
  std::vector<absl::StatusOr<PhotoSamples>> all(photos.size());
  InParallel("reading " + name, photos.size(), threads, [&](size_t i) {
    all[i] = ReadSamples(reader, photos[i], i + 1,
                         cameras && i % StrideFor(photos.size(), kMostPhotosForCameras) == 0,
                         i % StrideFor(photos.size(), kMostPhotosForMasks) == 0);
  });

  std::vector<Site> sites = {{name, nullptr, set.held_out}};
  for (const Camera& camera : cameras ? PoorCameras() : std::span<const Camera>()) {
    sites.push_back({name, &camera, set.held_out || camera.held_out});
  }
  MaskSamples masks{name, set.held_out};
  for (size_t i = 0; i < all.size(); ++i) {
    ASSIGN_OR_RETURN(PhotoSamples samples, std::move(all[i]));
    if (i == 0 || photos[i].person != photos[i - 1].person) {
      for (Site& site : sites) site.people.emplace_back();
    }
    if (samples.is_image) sites[0].people.back().push_back(std::move(samples.as_taken));
    for (size_t camera = 0; camera < samples.through_cameras.size(); ++camera) {
      sites[camera + 1].people.back().push_back(std::move(samples.through_cameras[camera]));
    }
    if (samples.bare) masks.bare.push_back(*samples.bare);
    if (samples.masked) masks.masked.push_back(*samples.masked);
  }
  for (Site& site : sites) std::erase_if(site.people, [](const auto& own) { return own.empty(); });

  const auto can_be_member = [](const std::vector<Sample>& own) {
    return own.size() > 1 && std::ranges::any_of(own, &Sample::Enrolable);
  };
  if (std::cmp_less(std::ranges::count_if(sites[0].people, can_be_member), kLeastPeople)) {
    return InvalidArgument("TOO_FEW_PHOTOS",
                           fmt::format("{} has fewer than {} people with a photo to enrol and "
                                       "another to try. Add people or photos.",
                                       Quoted(set.folder), kLeastPeople));
  }
  std::ranges::move(sites, std::back_inserter(evidence.sites));
  evidence.masks.push_back(std::move(masks));
  return absl::OkStatus();
}

}  // namespace lintel::eval
