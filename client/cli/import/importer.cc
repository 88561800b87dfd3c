#include "client/cli/import/importer.h"

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "client/cli/files.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

std::string Sha256(const std::string& bytes) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return hash;
}

// Refuses anything but a regular file, since reading a FIFO would hang the import.
absl::StatusOr<std::string> ReadListedPhoto(const std::filesystem::path& photo) {
  if (std::error_code absent; exists(photo, absent) && !is_regular_file(photo, absent)) {
    return InvalidArgument("CANNOT_READ", "This is not a plain file. Name one photo.");
  }
  return ReadPhoto(photo);
}

Failure PhotoFailure(const RosterEntry& entry, const std::filesystem::path& photo,
                     absl::Status error) {
  const bool in_folder = photo.string().starts_with(entry.where);
  return {in_folder ? photo.string() : fmt::format("{} ({})", entry.where, photo.string()),
          std::move(error), /*of_photo=*/true};
}

// Whether the error concerns only this photo or person, so that the import can go on.
bool IsAboutOnePhoto(const absl::Status& error) {
  const std::string reason = ReasonOf(error);
  return absl::IsInvalidArgument(error) || absl::IsAlreadyExists(error) ||
         reason == "NOT_THE_SAME_PERSON" || reason == "PHOTO_REMOVED" ||
         reason == "TOO_MANY_PHOTOS" || reason == "PERSON_NOT_FOUND";
}

absl::Status StatusOf(const v1::ImportProblem& problem) {
  return problem.reason().empty() ? absl::OkStatus()
                                  : FailedPrecondition(problem.reason(), problem.message());
}

bool PendingPhotoArrived(const PersonReport& person) {
  return person.outcome.problem().reason() == "PHOTO_PENDING" && person.photos_added > 0;
}

// One run of an import. It sends the list with its photos' hashes, and uploads the photos that the
// server lacks. If the server held a change back until a photo arrived, it sends the list again.
class Importer {
 public:
  Importer(Session session, const Roster& roster, v1::ImportPeopleRequest request)
      : session_(std::move(session)), roster_(roster), request_(std::move(request)) {
    for (const RosterEntry& entry : roster.entries) {
      v1::ImportEntry& sent = *request_.add_entries() = entry.stated;
      PersonReport& person = ReportOn(sent.person_id());
      for (const auto& photo : entry.photos) {
        const absl::StatusOr<std::string> bytes = ReadListedPhoto(photo);
        sent.add_photo_sha256s(bytes.ok() ? Sha256(*bytes) : "");
        if (!bytes.ok()) person.failures.push_back(PhotoFailure(entry, photo, bytes.status()));
      }
    }
  }

  absl::StatusOr<ImportReport> Run(int jobs, const ImportProgress& progress) {
    absl::Status status = SendList(request_);
    if (!status.ok() && !server_replied_) return status;
    report_.dry_run = request_.dry_run() || ReasonOf(report_.unfinished) == "CONFIRMATION_NEEDED";
    if (status.ok()) status = SendPhotos(jobs, progress);
    if (status.ok() && !report_.dry_run &&
        std::ranges::any_of(report_.people, PendingPhotoArrived)) {
      status = SendListAgain();
    }
    if (!status.ok()) report_.unfinished = status;
    for (size_t i = 0; i < report_.people.size(); ++i) CollectFailures(i, report_.people[i]);
    return std::move(report_);
  }

 private:
  PersonReport& ReportOn(const std::string& id) {
    const auto [place, is_new] = index_by_id_.try_emplace(id, report_.people.size());
    if (is_new) report_.people.emplace_back().outcome.set_person_id(id);
    return report_.people[place->second];
  }

  // Merges the outcomes into the report. A person whom an earlier pass added stays ADDED. Problems
  // are the latest pass's alone, since SendList() clears them.
  absl::Status Receive(const v1::ImportPeopleResponse& response) {
    server_replied_ = true;
    for (const v1::ImportOutcome& latest : response.outcomes()) {
      v1::ImportOutcome& outcome = ReportOn(latest.person_id()).outcome;
      const v1::ImportEffect earlier = outcome.effect();
      outcome.MergeFrom(latest);
      if (earlier == v1::IMPORT_EFFECT_ADDED) outcome.set_effect(earlier);
    }
    if (response.has_summary()) report_.unfinished = StatusOf(response.summary().problem());
    return absl::OkStatus();
  }

  // Sending the list twice is harmless, so this retries while the server restarts.
  absl::Status SendList(const v1::ImportPeopleRequest& request) {
    const absl::Time give_up = absl::Now() + session_.options.timeout;
    while (true) {
      for (const v1::ImportEntry& entry : request.entries()) {
        v1::ImportOutcome& outcome = ReportOn(entry.person_id()).outcome;
        outcome.clear_problem();
        outcome.clear_photos_wanted();
      }
      absl::Status status = session_.client.ImportPeople(
          request, [&](const auto& response) { return Receive(response); });
      if (!absl::IsUnavailable(status) || absl::Now() >= give_up) return status;
    }
  }

  // If the first pass held changes back because too many people would expire, the second sends only
  // those who waited for a photo. With the first pass's other expiries done, the whole list could
  // now fall under the limit, and the held changes would be applied.
  absl::Status SendListAgain() {
    if (report_.unfinished.ok()) return SendList(request_);
    absl::Status held_back = report_.unfinished;
    v1::ImportPeopleRequest waiting = request_;
    waiting.set_sync(false);
    waiting.clear_entries();
    for (const v1::ImportEntry& entry : request_.entries()) {
      if (PendingPhotoArrived(ReportOn(entry.person_id()))) *waiting.add_entries() = entry;
    }
    RETURN_IF_ERROR(SendList(waiting));
    return held_back;
  }

  absl::Status SendPhotos(int jobs, const ImportProgress& progress) {
    std::mutex mutex;
    absl::Status first_error;
    size_t next = 0;
    size_t done = 0;
    const auto work = [&] {
      std::unique_lock lock(mutex);
      while (next < roster_.entries.size() && first_error.ok()) {
        const size_t index = next++;
        lock.unlock();
        const absl::Status status = SendPhotosOf(roster_.entries[index], report_.people[index]);
        lock.lock();
        first_error.Update(status);
        ++done;
        if (!report_.people[index].outcome.photos_wanted().empty())
          progress(done, roster_.entries.size());
      }
    };
    std::vector<std::future<void>> workers(jobs);
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) worker.get();
    return first_error;
  }

  // A returned error stops the import. A refused photo goes into the person's report.
  absl::Status SendPhotosOf(const RosterEntry& entry, PersonReport& person) const {
    for (const int index : person.outcome.photos_wanted()) {
      const std::filesystem::path& photo = entry.photos.at(index);
      absl::Status status = report_.dry_run ? absl::OkStatus() : SendPhoto(entry, photo);
      if (status.ok()) {
        ++person.photos_added;
      } else if (IsAboutOnePhoto(status)) {
        person.failures.push_back(PhotoFailure(entry, photo, std::move(status)));
      } else {
        return status;
      }
    }
    return absl::OkStatus();
  }

  absl::Status SendPhoto(const RosterEntry& entry, const std::filesystem::path& photo) const {
    v1::EnrollRequest request;
    // Read again, since all were hashed before the first upload and would not fit in memory.
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadListedPhoto(photo));
    request.set_gallery_id(session_.gallery);
    request.set_person_id(entry.stated.person_id());
    // An operator may have erased the person or the photo since the server asked for it.
    request.set_must_exist(true);
    request.set_unless_removed(true);
    return session_.client.Enroll(std::move(request)).status();
  }

  // Adds the problem that the server reported for this person, if any, to their failures.
  void CollectFailures(size_t index, PersonReport& person) const {
    const v1::ImportOutcome& outcome = person.outcome;
    const v1::ImportEffect effect = outcome.effect();
    // A missing photo is no failure for somebody who has left or was erased.
    if (effect == v1::IMPORT_EFFECT_SKIPPED_AS_LEFT ||
        effect == v1::IMPORT_EFFECT_SKIPPED_AS_ERASED) {
      person.failures.clear();
    }
    if (!outcome.has_problem()) return;
    const std::string& reason = outcome.problem().reason();
    person.failures.push_back(
        {index < roster_.entries.size() ? roster_.entries[index].where : outcome.person_id(),
         StatusOf(outcome.problem()),
         /*of_photo=*/reason == "SHARED_PHOTO" || reason == "PHOTO_PENDING"});
  }

  const Session session_;
  const Roster& roster_;
  v1::ImportPeopleRequest request_;
  ImportReport report_;
  std::map<std::string, size_t> index_by_id_;  // Into report_.people.
  bool server_replied_ = false;
};

}  // namespace

absl::StatusOr<ImportReport> Import(const Session& session, const Roster& roster,
                                    v1::ImportPeopleRequest request, int jobs,
                                    const ImportProgress& progress) {
  // A wrong address or token fails at once. Later calls retry for the whole timeout.
  RETURN_IF_ERROR(session.client.GetServerInfo({}).status());
  Session retrying = session;
  retrying.options.retry_for = retrying.options.timeout;
  ASSIGN_OR_RETURN(retrying.client, client::Client::Create(retrying.options));
  request.set_gallery_id(session.gallery);
  return Importer(std::move(retrying), roster, std::move(request)).Run(jobs, progress);
}

}  // namespace lintel::cli
