#include "client/cli/import/importer.h"

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "client/cli/files.h"
#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

using Change = PersonReport::Change;

// Up to this many may be expired without --force, however small the gallery.
constexpr size_t kFewLeavers = 10;

std::string Sha256(const std::string& bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                     bytes.size());
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

Details DetailsOf(const v1::Person& person) {
  Details details{person.display_name(), {person.labels().begin(), person.labels().end()}};
  if (person.has_valid_from()) details.valid_from = FromTimestamp(person.valid_from());
  if (person.has_valid_until()) details.valid_until = FromTimestamp(person.valid_until());
  return details;
}

// `Message` is an EnrollRequest or a Person.
template <typename Message>
void PutDetails(const Details& details, Message& message) {
  message.set_display_name(details.name);
  for (const auto& [key, value] : details.labels) (*message.mutable_labels())[key] = value;
  if (details.valid_from != absl::InfinitePast())
    *message.mutable_valid_from() = ToTimestamp(details.valid_from);
  if (details.valid_until != absl::InfiniteFuture())
    *message.mutable_valid_until() = ToTimestamp(details.valid_until);
}

std::string WithoutLeadingZeros(const std::string& id) {
  return id.substr(std::min(id.find_first_not_of('0'), id.size()));
}

// A FIFO would hang the import.
absl::StatusOr<std::string> ReadListedPhoto(const std::filesystem::path& photo) {
  if (std::error_code absent; exists(photo, absent) && !is_regular_file(photo, absent)) {
    return InvalidArgument("CANNOT_READ", "This is not a plain file. Name one photo.");
  }
  return ReadPhoto(photo);
}

absl::StatusOr<std::string> HashListedPhoto(const std::filesystem::path& photo) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadListedPhoto(photo));
  return Sha256(bytes);
}

class Importer {
 public:
  Importer(Session session, const Roster& roster, const ImportOptions& options,
           const v1::ListPeopleResponse& gallery)
      : session_(std::move(session)), roster_(roster), options_(options) {
    for (const v1::Person& person : gallery.people()) held_[person.person_id()] = &person;
    absent_ = held_;
    for (const RosterEntry& entry : roster.entries) {
      absent_.erase(entry.id);
      for (const auto& photo : entry.photos) {
        const auto& hash = photo_hashes_[photo] = HashListedPhoto(photo);
        if (hash.ok()) owners_[*hash].insert(entry.id);
      }
    }
    for (const auto& [id, person] : absent_) absent_without_zeros_[WithoutLeadingZeros(id)] = id;
  }

  ImportReport Run(const std::function<void(size_t, size_t)>& progress) const {
    ImportReport report;
    std::mutex mutex;
    size_t next = 0;
    size_t done = 0;
    report.people.resize(roster_.entries.size());
    const auto work = [&] {
      std::unique_lock lock(mutex);
      while (next < roster_.entries.size() && report.unfinished.ok()) {
        const size_t index = next++;
        lock.unlock();
        const absl::Status status = ImportPerson(roster_.entries[index], report.people[index]);
        lock.lock();
        report.unfinished.Update(status);
        progress(++done, roster_.entries.size());
      }
    };
    std::vector<std::future<void>> workers(options_.jobs);
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) worker.get();
    report.people.resize(next);
    if (options_.sync && report.unfinished.ok()) report.unfinished = Sync(report.people);
    return report;
  }

 private:
  // Here and below, a returned error stops the import; one person's failure goes into their report.
  absl::Status ImportPerson(const RosterEntry& entry, PersonReport& report) const {
    report.id = entry.id;
    const auto found = held_.find(entry.id);
    const bool is_new = found == held_.end();
    if (const absl::Status doubt = CheckNewId(entry); !doubt.ok()) {
      report.failures.push_back({entry.where, doubt});
      return absl::OkStatus();
    }
    if (is_new && entry.photos.empty()) {
      report.failures.push_back(
          {entry.where,
           InvalidArgument("NO_PHOTO", fmt::format("{} is not enrolled and has no photo. Add one.",
                                                   entry.id))});
      return absl::OkStatus();
    }
    std::set<std::string> hashes;
    if (!is_new) {
      report.before = DetailsOf(*found->second);
      for (const v1::Photo& photo : found->second->photos()) hashes.insert(photo.sha256());
    }
    report.after = Listed(report.before, entry.details, options_.sync);

    if (!is_new && LooksReassigned(entry, report, hashes)) {
      report.failures.push_back(
          {entry.where,
           FailedPrecondition(
               "ID_REUSED", fmt::format("{} was \"{}\", and now has another name and another "
                                        "photo. For a newcomer, first run `lintel person delete`; "
                                        "for the same person, `lintel person update --name`.",
                                        entry.id, report.before.name))});
      report.after = Narrowed(report.before, report.after);
      return Update(entry.where, Change::kUpdated, report);
    }

    size_t accepted = 0;
    bool somebody_else = false;
    for (const std::filesystem::path& photo : entry.photos) {
      const absl::Status status = AddPhoto(photo, is_new, hashes, report);
      if (StopsEverything(status) && ReasonOf(status) != "PERSON_NOT_FOUND") return status;
      if (status.ok()) {
        ++accepted;
        continue;
      }
      somebody_else |= ReasonOf(status) == "NOT_THE_SAME_PERSON";
      const bool in_folder = photo.string().starts_with(entry.where);
      report.failures.push_back(
          {in_folder ? photo.string() : fmt::format("{} ({})", entry.where, photo.string()),
           status});
    }
    if (is_new) return absl::OkStatus();
    // The id may have passed to a newcomer, whose rights must not go to the face that is enrolled.
    if (somebody_else || (accepted == 0 && !entry.photos.empty()))
      report.after = Narrowed(report.before, report.after);
    return Update(entry.where, Change::kUpdated, report);
  }

  // The server refuses only a face that is plainly another's. With a new name too, doubt is enough.
  bool LooksReassigned(const RosterEntry& entry, const PersonReport& person,
                       const std::set<std::string>& hashes) const {
    const auto held = [&](const std::filesystem::path& photo) {
      const auto& hash = photo_hashes_.at(photo);
      return hash.ok() && hashes.contains(*hash);
    };
    return !person.before.name.empty() && !person.after.name.empty() &&
           Fold(person.before.name) != Fold(person.after.name) && !entry.photos.empty() &&
           std::ranges::none_of(entry.photos, held);
  }

  // Opening a CSV in a spreadsheet and saving it turns 007 into 7.
  absl::Status CheckNewId(const RosterEntry& entry) const {
    const auto padded = absent_without_zeros_.find(entry.id);
    if (held_.contains(entry.id) || padded == absent_without_zeros_.end()) return absl::OkStatus();
    return InvalidArgument("ID_LOST_ZEROS",
                           fmt::format("{} looks like the enrolled {} without its zeros. Format "
                                       "the id column as text and export it again.",
                                       entry.id, padded->second));
  }

  absl::Status AddPhoto(const std::filesystem::path& photo, bool is_new,
                        std::set<std::string>& hashes, PersonReport& report) const {
    ASSIGN_OR_RETURN(std::string hash, photo_hashes_.at(photo));
    if (hashes.contains(hash)) return absl::OkStatus();
    // Otherwise the face would go to whoever is uploaded first.
    if (owners_.at(hash).size() > 1) {
      return InvalidArgument("SHARED_PHOTO",
                             "Another id has this photo too. Give each person their own.");
    }
    v1::EnrollRequest request;
    // Read again, since all are hashed before the first upload and would not fit in memory.
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadListedPhoto(photo));
    request.set_gallery_id(session_.gallery);
    request.set_person_id(report.id);
    // In the same write, so that nobody is ever enrolled without their dates.
    if (is_new) PutDetails(report.after, request);
    // Somebody who is erased while the import runs must not come back without theirs.
    request.set_must_exist(!is_new || report.photos_added > 0);
    if (!options_.dry_run) RETURN_IF_ERROR(session_.client.Enroll(std::move(request)).status());
    hashes.insert(std::move(hash));
    ++report.photos_added;
    report.change = is_new ? Change::kEnrolled : Change::kUpdated;
    return absl::OkStatus();
  }

  // Names only the fields that differ, so that it cannot undo an operator's change to the others.
  absl::Status Update(const std::string& where, Change change, PersonReport& report) const {
    if (report.after == report.before) return absl::OkStatus();
    v1::UpdatePersonRequest request;
    request.set_gallery_id(session_.gallery);
    request.mutable_person()->set_person_id(report.id);
    PutDetails(report.after, *request.mutable_person());
    google::protobuf::FieldMask& mask = *request.mutable_update_mask();
    if (report.after.name != report.before.name) mask.add_paths("display_name");
    if (report.after.labels != report.before.labels) mask.add_paths("labels");
    if (report.after.valid_from != report.before.valid_from) mask.add_paths("valid_from");
    if (report.after.valid_until != report.before.valid_until) mask.add_paths("valid_until");
    absl::Status status =
        options_.dry_run ? absl::OkStatus() : session_.client.UpdatePerson(request).status();
    if (status.ok()) {
      report.change = change;
      return status;
    }
    report.after = report.before;
    // Somebody who was erased a moment ago is no reason to stop.
    if (StopsEverything(status) && !absl::IsNotFound(status)) return status;
    report.failures.push_back({where, status});
    return absl::OkStatus();
  }

  absl::Status Sync(std::vector<PersonReport>& reports) const {
    const auto withheld = [](const std::string& why) {
      return FailedPrecondition("SYNC_WITHHELD", "--sync expired nobody, because " + why);
    };
    if (!roster_.failures.empty() || std::ranges::any_of(roster_.entries, [&](const auto& entry) {
          return !CheckNewId(entry).ok();
        })) {
      return withheld("part of the input was not understood. Mend that and run it again.");
    }
    const absl::Time now = absl::Now();
    const auto unexpired = [&](const auto& held) {
      return DetailsOf(*held.second).valid_until > now;
    };
    const size_t leavers = std::ranges::count_if(absent_, unexpired);
    const size_t members = std::ranges::count_if(held_, unexpired);
    if (!options_.force && leavers > kFewLeavers && 2 * leavers > members) {
      return withheld(
          fmt::format("{} of {} people are missing from the input. If that is right, add --force.",
                      leavers, members));
    }
    for (const auto& held : absent_) {
      if (!unexpired(held)) continue;
      const Details before = DetailsOf(*held.second);
      reports.push_back({.id = held.first, .before = before, .after = Absent(before, now)});
      RETURN_IF_ERROR(Update(held.first, Change::kExpired, reports.back()));
    }
    return absl::OkStatus();
  }

  Session session_;
  const Roster& roster_;
  ImportOptions options_;
  std::map<std::string, const v1::Person*> held_;
  std::map<std::string, const v1::Person*> absent_;
  std::map<std::string, std::string> absent_without_zeros_;
  // A file that cannot be read is reported in its turn.
  std::map<std::filesystem::path, absl::StatusOr<std::string>> photo_hashes_;
  std::map<std::string, std::set<std::string>> owners_;  // The ids with each photo, by its hash.
};

}  // namespace

absl::StatusOr<ImportReport> Import(
    const Session& session, const Roster& roster, const ImportOptions& options,
    const std::function<void(size_t done, size_t total)>& progress) {
  v1::ListPeopleRequest request;
  request.set_gallery_id(session.gallery);
  ASSIGN_OR_RETURN(const auto gallery, session.ListAll(&client::Client::ListPeople, request));
  // Now that the server is known to be there, wait out its busy spells.
  Session patient = session;
  patient.options.retry_for = patient.options.timeout;
  ASSIGN_OR_RETURN(patient.client, client::Client::Create(patient.options));
  return Importer(std::move(patient), roster, options, gallery).Run(progress);
}

}  // namespace lintel::cli
