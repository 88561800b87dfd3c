#include "core/model/narrow/narrow_lra.h"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <vector>

#include "core/base/error.h"
#include "core/model/narrow/narrow_snapshot.h"
#include "core/model/narrow/ridge_inverse.h"
#include "core/model/narrow/row_table.h"
#include "core/model/narrow/unit_vector.h"

namespace lintel {
namespace {

// Without a ridge, LRA collapses as the people near the template's size in number. It moves in
// steps so that most writes are increments, and yet it depends on the stored data alone.
double RidgeFor(size_t people) { return std::max(1.0, std::bit_floor(people) / 64.0); }

class NarrowLra final : public Model {
 public:
  NarrowLra(size_t template_size, const Calibration& calibration)
      : calibration_(calibration),
        rows_(template_size),
        row_sum_(template_size),
        inverse_(template_size) {}

  void SetPerson(Number person, std::span<const Template> templates) override {
    const auto [entry, is_new] = row_of_.try_emplace(person, rows_.size());
    if (!is_new) Unlearn(rows_.Row(entry->second));
    const std::vector<double> mean = MeanDirection(templates);
    rows_.Set(entry->second, person, Template(mean.begin(), mean.end()));
    Learn(rows_.Row(entry->second));
  }

  void RemovePerson(Number person) override {
    const auto entry = row_of_.find(person);
    if (entry == row_of_.end()) return;
    const size_t index = entry->second;
    Unlearn(rows_.Row(index));
    row_of_[rows_.Person(rows_.size() - 1)] = index;
    row_of_.erase(entry);
    rows_.Remove(index);
  }

  void AddGeneric(Number subject, std::span<const Template> images) override {
    LINTEL_CHECK(!images.empty());
    RemoveGeneric(subject);
    for (const Template& image : images.subspan(1)) inverse_.Add(Difference(image, images[0]));
    generic_[subject].assign(images.begin(), images.end());
    generic_images_ += images.size();
  }

  void RemoveGeneric(Number subject) override {
    const auto entry = generic_.find(subject);
    if (entry == generic_.end()) return;
    const std::span<const Template> images = entry->second;
    for (const Template& image : images.subspan(1)) inverse_.Remove(Difference(image, images[0]));
    generic_images_ -= images.size();
    generic_.erase(entry);
  }

  size_t Room() const override {
    return kMaxNarrowRows - std::min(kMaxNarrowRows, rows_.size() + generic_images_);
  }

  std::shared_ptr<const ModelSnapshot> Snapshot() override {
    // For n unit rows, |sum|^2 = n + n (n - 1) g.
    const double n = rows_.size();
    const double likeness = n < 2 ? 0 : (InnerProduct(row_sum_, row_sum_) - n) / (n * (n - 1));
    return std::make_shared<NarrowSnapshot>(rows_.Share(), inverse_.Solve(RidgeFor(rows_.size())),
                                            likeness, calibration_);
  }

 private:
  static std::vector<double> Difference(const Template& image, const Template& reference) {
    LINTEL_CHECK(image.size() == reference.size());
    std::vector<double> difference = UnitVector(image);
    std::ranges::transform(difference, UnitVector(reference), difference.begin(), std::minus());
    return difference;
  }

  void Learn(std::span<const float> row) {
    inverse_.Add(std::vector<double>(row.begin(), row.end()));
    std::ranges::transform(row_sum_, row, row_sum_.begin(), std::plus());
  }

  void Unlearn(std::span<const float> row) {
    inverse_.Remove(std::vector<double>(row.begin(), row.end()));
    std::ranges::transform(row_sum_, row, row_sum_.begin(), std::minus());
  }

  Calibration calibration_;
  RowTable rows_;
  std::unordered_map<Number, size_t> row_of_;
  std::vector<double> row_sum_;
  std::unordered_map<Number, std::vector<Template>> generic_;
  size_t generic_images_ = 0;
  RidgeInverse inverse_;
};

}  // namespace

std::unique_ptr<Model> MakeNarrowLra(size_t template_size, const Calibration& calibration) {
  return std::make_unique<NarrowLra>(template_size, calibration);
}

}  // namespace lintel
