#include "client/cli/import/roster.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "client/cli/files.h"
#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxSheetBytes = size_t{128} << 20;

// Adds the option that mends the error. core/sheet's messages name none, since the console shows
// them too.
absl::Status WithOptionHint(const absl::Status& error, const std::string& unread_column = "") {
  const std::map<std::string, std::string> hints = {
      {"AMBIGUOUS_DATE", "Give --date-order dmy or mdy."},
      {"BAD_ENCODING", "The option is as in --encoding windows-1252."},
      {"BAD_HEADER", "The options are --column, --where and --ignore-column."},
      {"NO_ID_COLUMN", R"(The option is as in --column "id=Payroll code".)"},
      {"WHICH_SHEET", "The option is --sheet."},
      {"UNREAD_COLUMN",
       fmt::format(R"(The options are --where "{0}=VALUE", --column "valid_until={0}" and )"
                   R"(--ignore-column "{0}"; --ignore-other-columns ignores all the rest. )"
                   "Nothing was changed.",
                   unread_column)}};
  const std::string reason = ReasonOf(error);
  if (!hints.contains(reason)) return error;
  return InvalidArgument(reason == "NO_ID_COLUMN" ? "BAD_HEADER" : reason,
                         fmt::format("{} {}", std::string(error.message()), hints.at(reason)));
}

// Finds a photo as Windows and macOS would: without regard to case, or to how accents are stored.
class PhotoFinder {
 public:
  explicit PhotoFinder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path Find(const std::filesystem::path& written) {
    std::filesystem::path path = folder_;
    for (const std::filesystem::path& part : written) {
      std::error_code absent;
      if (exists(path / part, absent)) {
        path /= part;
        continue;
      }
      const auto [listing, unlisted] = listings_.try_emplace(path);
      auto& names = listing->second;
      if (unlisted) {
        for (const auto& entry : std::filesystem::directory_iterator(path / ".", absent)) {
          names.emplace(Fold(entry.path().filename().string()), entry.path().filename());
        }
      }
      const std::string key = Fold(part.string());
      path /= names.count(key) == 1 ? names.find(key)->second : part;
    }
    return path;
  }

 private:
  const std::filesystem::path folder_;
  // For each folder that was searched, its files by their folded names.
  std::map<std::filesystem::path, std::multimap<std::string, std::filesystem::path>> listings_;
};

// Lists `folder`, as paths relative to `root`, without stray files such as Thumbs.db. The path of a
// subfolder ends with "/".
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& root,
                                                    const std::string& folder) {
  std::vector<std::string> names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(root / folder)) {
      std::error_code unreadable;
      const bool is_folder = entry.is_directory(unreadable);
      const std::string name = entry.path().filename();
      if (!sheet::IsStray(name, is_folder)) names.push_back(folder + name + (is_folder ? "/" : ""));
    }
  } catch (const std::filesystem::filesystem_error& error) {
    return InvalidArgument("CANNOT_READ",
                           fmt::format("Cannot read the folder {}: {}.", (root / folder).string(),
                                       error.code().message()));
  }
  return names;
}

}  // namespace

absl::StatusOr<Roster> ReadFolder(const std::filesystem::path& folder) {
  Roster roster;
  ASSIGN_OR_RETURN(const std::vector<std::string> outer, ListFolder(folder, ""));
  std::vector<std::string> names = outer;
  for (const std::string& name : outer) {
    if (!name.ends_with('/')) continue;
    if (const auto inner = ListFolder(folder, name); inner.ok()) {
      names.insert(names.end(), inner->begin(), inner->end());
    } else {
      roster.failures.push_back({(folder / name).parent_path(), inner.status()});
    }
  }
  const auto add_entry = [&](sheet::Entry read) {
    RosterEntry& entry =
        roster.entries.emplace_back(RosterEntry{std::move(read.stated), folder / read.place.file});
    for (const std::string& photo : read.photos) entry.photos.push_back(folder / photo);
    return absl::OkStatus();
  };
  const auto add_failure = [&](const sheet::Failure& failure) {
    roster.failures.push_back({folder / failure.place.file, failure.error, failure.of_photo});
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(sheet::ReadFolder(names, {add_entry, add_failure}));
  return roster;
}

absl::StatusOr<Roster> ReadSheet(const std::filesystem::path& file, const sheet::Options& options) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(file, kMaxSheetBytes));
  ASSIGN_OR_RETURN(const sheet::Sheet opened, sheet::OpenSheet(bytes, options));
  Roster roster{.ignored_columns = opened.UnreadColumns()};
  RETURN_IF_ERROR(WithOptionHint(
      opened.problem, roster.ignored_columns.empty() ? "" : roster.ignored_columns.front()));
  const auto where = [&](const sheet::Place& place) {
    return fmt::format("{}:{}", file.string(), place.line);
  };
  PhotoFinder photos(file.parent_path());
  const auto add_entry = [&](sheet::Entry read) {
    RosterEntry& entry =
        roster.entries.emplace_back(RosterEntry{std::move(read.stated), where(read.place)});
    for (const std::string& photo : read.photos) entry.photos.push_back(photos.Find(photo));
    return absl::OkStatus();
  };
  const auto add_failure = [&](const sheet::Failure& failure) {
    roster.failures.push_back({where(failure.place), WithOptionHint(failure.error)});
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(sheet::ReadRows(opened, options.date_order, {add_entry, add_failure}));
  return roster;
}

}  // namespace lintel::cli
