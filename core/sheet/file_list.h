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

  // The file at the cell's path from the sheet's folder, ignoring case and Unicode normalisation.
  // Files dropped on the console may come from another level of folders, so failing that: the only
  // file whose path is a suffix of the cell's, or has it as a suffix. Empty if there is none.
  std::string_view Find(const std::string& cell) const;

 private:
  // A path, folded and reversed so that paths with the same suffix sort together; and its original
  // name.
  using File = std::pair<std::string, std::string_view>;

  std::span<const File> WithKey(const std::string& key) const;

  std::string folder_;
  std::vector<File> files_;  // Sorted.
};

}  // namespace lintel::sheet
