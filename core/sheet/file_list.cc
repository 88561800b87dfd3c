#include "core/sheet/file_list.h"

#include <algorithm>
#include <filesystem>

#include "core/sheet/text.h"

namespace lintel::sheet {
namespace {

constexpr size_t kLongestPath = 4096;

std::string Normal(const std::filesystem::path& path) { return path.lexically_normal().string(); }

// "Photos/007.jpg" as "gpj.700/sotohp/".
std::string KeyOf(std::string_view path) {
  std::string key = (path.starts_with('/') ? "" : "/") + Fold(path);
  std::ranges::reverse(key);
  return key;
}

}  // namespace

FileList::FileList(const std::vector<std::string_view>& names, const std::string& sheet_name)
    : folder_(std::filesystem::path(sheet_name).parent_path()) {
  for (const std::string_view name : names) files_.emplace_back(KeyOf(name), name);
  std::ranges::sort(files_);
  files_.erase(std::ranges::unique(files_).begin(), files_.end());
}

std::span<const FileList::File> FileList::WithKey(const std::string& key) const {
  return std::ranges::equal_range(files_, key, {}, &File::first);
}

std::string_view FileList::Find(const std::string& cell) const {
  if (cell.size() > kLongestPath) return {};
  const std::string path = Normal(std::filesystem::path(folder_) / cell);
  if (const std::span<const File> alike = WithKey(KeyOf(path)); !alike.empty()) {
    if (alike.size() == 1) return alike[0].second;
    const auto exact = std::ranges::lower_bound(alike, path, {}, &File::second);
    return exact != alike.end() && exact->second == path ? exact->second : std::string_view();
  }

  const std::string key = KeyOf(Normal(cell));
  std::vector<std::string_view> found;
  for (auto file = std::ranges::lower_bound(files_, key, {}, &File::first);
       file != files_.end() && file->first.starts_with(key) && found.size() < 2; ++file) {
    found.push_back(file->second);
  }
  for (size_t slash = key.find('/'); slash + 1 < key.size(); slash = key.find('/', slash + 1)) {
    const std::span<const File> ends = WithKey(key.substr(0, slash + 1));
    if (ends.size() > 1) return {};
    if (!ends.empty()) found.push_back(ends[0].second);
  }
  return found.size() == 1 ? found[0] : std::string_view();
}

}  // namespace lintel::sheet
