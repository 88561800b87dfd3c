#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lintel::sheet {

// Finds the file that a photo's cell means, among files of which only the names are known.
class FileList {
 public:
  // The names must outlive the list. `sheet_name` is the sheet's own path among them.
  FileList(const std::vector<std::string_view>& names, const std::string& sheet_name);

  // The file at that path from the sheet's folder, whatever the case and however accents are
  // stored. Whoever drops files on a page may take them from another depth, so failing that: the
  // only file whose path ends with the cell's, or is the end of it. Empty if there is none.
  std::string_view Find(const std::string& cell) const;

 private:
  // A path folded and reversed, so that those with one ending lie together; and its name.
  using File = std::pair<std::string, std::string_view>;

  std::span<const File> WithKey(const std::string& key) const;

  std::string folder_;
  std::vector<File> files_;  // Sorted.
};

}  // namespace lintel::sheet
