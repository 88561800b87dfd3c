#include "core/site/records.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

namespace lintel {
namespace {

// Past this many, the oldest is forgotten.
constexpr size_t kMaxRemovedPhotos = 1024;

void DropPhoto(PersonRecord& record, size_t photo) {
  record.person.photos.erase(record.person.photos.begin() + photo);
  for (TemplateSet& set : record.template_sets) set.templates.erase(set.templates.begin() + photo);
}

}  // namespace

std::vector<Template> TemplatesOf(const std::vector<TemplateSet>& sets, const std::string& recipe) {
  std::vector<Template> templates;
  if (const auto set = std::ranges::find(sets, recipe, &TemplateSet::recipe); set != sets.end()) {
    std::ranges::copy_if(set->templates, std::back_inserter(templates),
                         std::not_fn(&Template::empty));
  }
  return templates;
}

bool PersonRecord::HasTemplate(size_t photo, const std::string& recipe) const {
  const auto set = std::ranges::find(template_sets, recipe, &TemplateSet::recipe);
  return set != template_sets.end() && !set->templates[photo].empty();
}

void PersonRecord::SetTemplate(size_t photo, const std::string& recipe, Template features) {
  auto set = std::ranges::find(template_sets, recipe, &TemplateSet::recipe);
  if (set == template_sets.end()) {
    set = template_sets.insert(set, {recipe, std::vector<Template>(person.photos.size())});
  }
  set->templates[photo] = std::move(features);
}

void PersonRecord::AddPhoto(const Photo& photo) {
  person.photos.push_back(photo);
  for (TemplateSet& set : template_sets) set.templates.emplace_back();
  std::erase(person.removed_photos, photo.sha256);
}

void PersonRecord::RemovePhoto(size_t photo) {
  std::vector<Key>& removed = person.removed_photos;
  if (removed.size() == kMaxRemovedPhotos) removed.erase(removed.begin());
  removed.push_back(person.photos[photo].sha256);
  DropPhoto(*this, photo);
}

void PersonRecord::KeepOnly(const std::string& recipe) {
  std::erase_if(template_sets, [&](const TemplateSet& set) { return set.recipe != recipe; });
  for (size_t photo = person.photos.size(); photo-- > 0;) {
    if (!HasTemplate(photo, recipe)) DropPhoto(*this, photo);
  }
}

}  // namespace lintel
