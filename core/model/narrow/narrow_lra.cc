#include "core/model/narrow/narrow_lra.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <unordered_map>
#include <vector>

#include "core/base/error.h"
#include "core/model/narrow/narrow_snapshot.h"
#include "core/model/narrow/ridge_inverse.h"
#include "core/model/narrow/row_table.h"
#include "core/model/narrow/unit_vector.h"

namespace lintel {
namespace {

// Without a ridge, LRA collapses as the people near the template's size in number.
constexpr double kPeoplePerLambda = 64;
// More generic images than this refine the ridge's shape but do not weigh more. Unbounded, they
// would cancel identity too, and leave what strangers at one camera have in common.
constexpr double kGenericImagesAtFullWeight = 256;

// The weights move in steps, so that most writes are increments and yet the model depends on the
// stored data alone.
RidgeWeights WeightsFor(size_t people, size_t generic_images) {
  const double lambda = std::max(1.0, std::bit_ceil(people) / kPeoplePerLambda);
  const double share = std::min(1.0, kGenericImagesAtFullWeight / std::bit_ceil(generic_images));
  return {.lambda = lambda, .generic = lambda * share};
}

// The paper subtracts one chosen image from the others. Subtracting the mean spans the same space,
// and under a ridge it does not give that one image's quirks the weight of all the rest.
std::vector<std::vector<double>> GenericDifferences(std::span<const Template> images) {
  const std::vector<double> mean = MeanFace(images);
  std::vector<std::vector<double>> differences;
  for (const Template& image : images) {
    std::vector<double>& difference = differences.emplace_back(UnitVector(image));
    std::ranges::transform(difference, mean, difference.begin(), std::minus());
  }
  return differences;
}

class NarrowLra final : public Model {
 public:
  NarrowLra(size_t template_size, const Calibration& calibration)
      : calibration_(calibration),
        rows_(template_size),
        row_sum_(template_size),
        inverse_(template_size) {}

  // A person is one row. As separate rows, their photos would cancel each other.
  void SetPerson(RecordNumber person, std::span<const Template> templates) override {
    const auto [entry, is_new] = row_of_.try_emplace(person, rows_.size());
    if (!is_new) Unlearn(rows_.Row(entry->second));
    rows_.Set(entry->second, person, RowOf(templates));
    Learn(rows_.Row(entry->second));
  }

  void RemovePerson(RecordNumber person) override {
    const auto entry = row_of_.find(person);
    if (entry == row_of_.end()) return;
    const size_t index = entry->second;
    Unlearn(rows_.Row(index));
    row_of_.at(rows_.Person(rows_.size() - 1)) = index;
    row_of_.erase(entry);
    rows_.Remove(index);
  }

  void AddGeneric(RecordNumber subject, std::span<const Template> images) override {
    RemoveGeneric(subject);
    for (const auto& difference : GenericDifferences(images)) {
      inverse_.Add(ColumnKind::kGeneric, difference);
    }
    generic_[subject].assign(images.begin(), images.end());
    generic_images_ += images.size();
  }

  void RemoveGeneric(RecordNumber subject) override {
    const auto entry = generic_.find(subject);
    if (entry == generic_.end()) return;
    for (const auto& difference : GenericDifferences(entry->second)) {
      inverse_.Remove(ColumnKind::kGeneric, difference);
    }
    generic_images_ -= entry->second.size();
    generic_.erase(entry);
  }

  size_t Room() const override {
    return kMaxNarrowRows - std::min(kMaxNarrowRows, rows_.size() + generic_images_);
  }

  std::shared_ptr<const ModelSnapshot> Snapshot() override {
    const GalleryTraits traits = TraitsOf(rows_.size(), row_sum_, generic_images_);
    // An empty gallery has nobody to score, and so costs no matrix.
    std::vector<double> inverse;
    if (rows_.size() > 0) inverse = inverse_.Solve(WeightsFor(rows_.size(), generic_images_));
    return std::make_shared<NarrowSnapshot>(rows_.Share(), std::move(inverse), traits,
                                            calibration_);
  }

 private:
  void Learn(std::span<const float> row) {
    const std::vector<double> column(row.begin(), row.end());
    inverse_.Add(ColumnKind::kPerson, column);
    std::ranges::transform(row_sum_, column, row_sum_.begin(), std::plus());
  }

  void Unlearn(std::span<const float> row) {
    const std::vector<double> column(row.begin(), row.end());
    inverse_.Remove(ColumnKind::kPerson, column);
    std::ranges::transform(row_sum_, column, row_sum_.begin(), std::minus());
  }

  Calibration calibration_;
  RowTable rows_;
  // A B-tree takes half the memory of a hash table, and never pauses to rehash.
  absl::btree_map<RecordNumber, size_t> row_of_;
  std::vector<double> row_sum_;
  std::unordered_map<RecordNumber, std::vector<Template>> generic_;
  size_t generic_images_ = 0;
  RidgeInverse inverse_;
};

}  // namespace

GalleryTraits TraitsOf(size_t people, std::span<const double> row_sum, size_t generic_images) {
  const double n = people;
  return {.people = people,
          // For n unit rows of likeness g, |sum|^2 = n + n (n - 1) g.
          .likeness = n < 2 ? 0 : (InnerProduct(row_sum, row_sum) - n) / (n * (n - 1)),
          .generic_strength = std::min(1.0, generic_images / kGenericImagesAtFullWeight)};
}

std::unique_ptr<Model> MakeNarrowLra(size_t template_size, const Calibration& calibration) {
  return std::make_unique<NarrowLra>(template_size, calibration);
}

}  // namespace lintel
