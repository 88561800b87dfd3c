#include "core/model/wide/wide_lra.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/model/wide/gram_inverse.h"
#include "core/model/wide/wide_snapshot.h"

namespace lintel {
namespace {

// Changes only edit the lists of columns. Snapshot() then brings H up to date with them.
class WideLra final : public Model {
 public:
  explicit WideLra(size_t template_size) : template_size_(template_size) {}

  void SetPerson(RecordNumber person, std::span<const Template> templates) override {
    std::vector<WideColumn>& own = people_[person];
    std::vector<WideColumn> old = std::exchange(own, {});
    for (const Template& photo : templates) {
      LINTEL_CHECK(photo.size() == template_size_);
      const auto kept =
          std::ranges::find_if(old, [&](const auto& c) { return *c.values == photo; });
      if (kept == old.end()) {
        own.push_back({std::make_shared<const Template>(photo), person});
      } else {
        own.push_back(std::move(*kept));
        old.erase(kept);
      }
    }
    snapshot_.reset();
  }

  void RemovePerson(RecordNumber person) override {
    people_.erase(person);
    snapshot_.reset();
  }

  void AddGeneric(RecordNumber subject, std::span<const Template> images) override {
    std::vector<WideColumn> differences;
    for (size_t i = 1; i < images.size(); ++i) {
      LINTEL_CHECK(images[0].size() == template_size_ && images[i].size() == template_size_);
      auto difference = std::make_shared<Template>(template_size_);
      std::ranges::transform(images[i], images[0], difference->begin(), std::minus());
      differences.push_back({std::move(difference)});
    }
    generic_[subject] = std::move(differences);
    snapshot_.reset();
  }

  void RemoveGeneric(RecordNumber subject) override {
    generic_.erase(subject);
    snapshot_.reset();
  }

  size_t Room() const override {
    size_t held = 0;
    for (const auto& [person, photos] : people_) held += photos.size();
    for (const auto& [subject, differences] : generic_) held += differences.size() + 1;
    const size_t limit = std::min(kWideMaxTemplates, template_size_ * 3 / 4);
    return limit - std::min(limit, held);
  }

  std::shared_ptr<const ModelSnapshot> Snapshot() override {
    if (!snapshot_) {
      Fit(WantedColumns());
      snapshot_ = MakeWideSnapshot(fitted_, inverse_);
    }
    return snapshot_;
  }

 private:
  using ColumnSet = std::unordered_set<const Template*>;

  static ColumnSet SetOf(const std::vector<WideColumn>& columns) {
    ColumnSet set(columns.size());
    for (const WideColumn& column : columns) set.insert(column.values.get());
    return set;
  }

  std::vector<WideColumn> WantedColumns() const {
    std::vector<WideColumn> wanted;
    for (const auto* owners : {&people_, &generic_}) {
      for (const auto& [owner, own] : *owners) wanted.insert(wanted.end(), own.begin(), own.end());
    }
    return wanted;
  }

  void Fit(std::vector<WideColumn> wanted) {
    const ColumnSet old = SetOf(fitted_);
    const auto is_new = [&](const WideColumn& c) { return !old.contains(c.values.get()); };
    const size_t additions = std::ranges::count_if(wanted, is_new);
    const size_t removals = fitted_.size() + additions - wanted.size();
    // Once a third of the columns change, a batch fit is about as quick as increments.
    if (additions + removals > std::max<size_t>(1, wanted.size() / 3)) {
      fitted_ = std::move(wanted);
      inverse_ = GramInverse(GramMatrix(ValuesOf(fitted_), template_size_));
      return;
    }
    if (removals > 0) RemoveAllBut(SetOf(wanted));
    if (additions == 0) return;
    const size_t kept = fitted_.size();
    std::ranges::copy_if(wanted, std::back_inserter(fitted_), is_new);
    inverse_.Append(GramMatrix(ValuesOf(fitted_), template_size_, kept));
  }

  void RemoveAllBut(const ColumnSet& wanted) {
    const auto goes = [&](const WideColumn& c) { return !wanted.contains(c.values.get()); };
    std::vector<Eigen::Index> gone;
    std::vector<Eigen::Index> kept;
    for (size_t j = 0; j < fitted_.size(); ++j) (goes(fitted_[j]) ? gone : kept).push_back(j);
    inverse_.Remove(gone, kept);
    std::erase_if(fitted_, goes);
  }

  const size_t template_size_;
  std::map<RecordNumber, std::vector<WideColumn>> people_;
  std::map<RecordNumber, std::vector<WideColumn>> generic_;
  std::vector<WideColumn> fitted_;  // The columns of inverse_, in its order.
  GramInverse inverse_;
  std::shared_ptr<const ModelSnapshot> snapshot_;  // Null after a change.
};

}  // namespace

std::unique_ptr<Model> MakeWideLra(size_t template_size) {
  return std::make_unique<WideLra>(template_size);
}

}  // namespace lintel
