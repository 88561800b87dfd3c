// Nightly imports, interleaved with what operators do, against a plain model of who has had the
// last word on each of a person's rights.

#include <map>
#include <set>

#include "core/people/import.h"
#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

using std::chrono::days;

constexpr int kStaff = 8;
constexpr int kEverybody = 10;  // The last two are visitors, whom the file never lists.

// One row of HR's file.
struct StaffRow {
  bool listed = true;
  bool active = true;
  bool lab = false;
  std::optional<Time> until;
  int photo = 0;
};

// What somebody may do. Each is set by an operator, or by a file that says something new about it.
struct Rights {
  bool exists = false;
  bool erased = false;
  bool suspended = false;
  bool lab = false;
  std::optional<Time> until;
  bool dropped = false;  // From the file, or by its filter.
  std::set<int> photos, removed_photos;
  std::optional<StaffRow> last_read;
  int listing = 0;  // 0 read, 1 missing, 2 filtered out.
};

class Building {
 public:
  explicit Building(unsigned seed) : random_(seed) {}

  void Step() {
    const int person = static_cast<int>(random_() % kEverybody);
    switch (random_() % 5) {
      case 0:
        site_.Pass(days(1));
        RunImport();
        break;
      case 1:
      case 2:
        EditRow(file_[person % kStaff]);
        break;
      default:
        Operate(person, model_[person]);
    }
  }

  void ExpectAsModelled() {
    for (int number = 0; number < kEverybody; ++number) {
      SCOPED_TRACE(number);
      const Rights& rights = model_[number];
      const auto gallery = site_.gallery();
      const Person* person = gallery->PersonWithId(Site::Id(number));
      ASSERT_EQ(person != nullptr, rights.exists);
      if (person == nullptr) continue;
      const bool passes = !rights.suspended && !rights.dropped && !rights.photos.empty() &&
                          site_.now < rights.until.value_or(Time::max());
      ASSERT_EQ(person->StateAt({site_.now, site_.now}) == PersonState::kActive, passes);
      ASSERT_EQ(LabelValue(person->details.labels, "lab").has_value(), rights.lab);
      ASSERT_EQ(person->photos.size(), rights.photos.size());
      for (const int photo : rights.photos) {
        ASSERT_NE(person->FindPhoto(Hash(number, photo)), nullptr);
      }
      ++(passes ? passed : stopped);
    }
  }

  void Restart() { site_.Reopen(); }

  int passed = 0;
  int stopped = 0;

 private:
  static Key Hash(int person, int photo) { return Sha256(fmt::format("{} {}", person, photo)); }

  std::optional<Time> AnyEnd() {
    if (random_() % 3 == 0) return std::nullopt;
    return site_.now + days(static_cast<int>(random_() % 12) - 2);
  }

  void EditRow(StaffRow& row) {
    const unsigned dice = random_() % 8;
    if (dice == 0) row.listed = random_() % 3 != 0;
    if (dice == 1) row.active = random_() % 3 != 0;
    if (dice == 2 || dice == 3) row.lab = !row.lab;
    if (dice == 4 || dice == 5) row.until = AnyEnd();
    if (dice == 6) row.photo = static_cast<int>(random_() % 3);
  }

  void Operate(int person, Rights& rights) {
    Engine& engine = site_.engine();
    const unsigned dice = random_() % 16;
    if (!rights.exists) {
      if (dice > 3) return;
      Must(site_.Enroll(person, 9));
      rights = {.exists = true, .erased = rights.erased, .photos = {9}};
    } else if (dice == 0) {
      Must(site_.Delete(person));
      rights = {.erased = true};
    } else if (dice < 5) {
      rights.suspended = dice == 1;
      Must(rights.suspended ? SuspendPerson(engine, {}, Site::Target(person), "")
                            : ResumePerson(engine, {}, Site::Target(person)));
    } else if (dice < 10) {
      rights.until = dice < 7 ? site_.now : AnyEnd();
      rights.dropped = false;
      Must(site_.Update(person, {.valid_until = rights.until}));
    } else if (dice < 15) {
      rights.lab = !rights.lab;
      Must(site_.Update(person,
                        {.labels = {{"lab", rights.lab ? std::optional("yes") : std::nullopt}}}));
    } else if (!rights.photos.empty()) {
      const int photo = rights.photos.extract(rights.photos.begin()).value();
      rights.removed_photos.insert(photo);
      Must(DeletePhoto(engine, {}, Site::Target(person), ToHex(AsBytes(Hash(person, photo)))));
    }
  }

  // As the command does it: the list, the photos that the server wants, and the list again.
  void RunImport() {
    ImportRun run{.gallery_id = Site::kGallery,
                  .sync = true,
                  .filters = {"status"},
                  .force = true,
                  .confirm = true};
    for (int person = 0; person < kStaff; ++person) {
      const StaffRow& row = file_[person];
      Model(row, model_[person]);
      if (!row.listed) continue;
      run.entries.push_back({Site::Id(person),
                             row.active ? ImportRow::kRead : ImportRow::kFilteredOut,
                             {.labels = {{"lab", row.lab ? std::optional("yes") : std::nullopt}},
                              .valid_until = row.until},
                             {Hash(person, row.photo)}});
    }
    run.entries.push_back({"so that the file is never empty", ImportRow::kUnreadable});
    const auto upload = [&](const std::vector<ImportOutcome>& outcomes) {
      for (const ImportOutcome& outcome : outcomes) {
        const int person = outcome.id.back() - '0';
        if (!outcome.photos_wanted.empty()) Must(site_.Enroll(person, file_[person].photo));
      }
      return absl::OkStatus();
    };
    for (int pass = 0; pass < 2; ++pass) {
      ASSERT_OK(Must(ImportPeople(site_.engine(), 0, run, upload)).problem);
    }
  }

  void Model(const StaffRow& row, Rights& rights) const {
    const auto end = [](std::optional<Time> time) { return time.value_or(Time::max()); };
    if (const int listing = !row.listed ? 1 : !row.active ? 2 : 0; listing != 0) {
      const bool is_ours = rights.last_read || rights.listing != 0 || row.listed;
      if (!rights.exists || !is_ours) return;
      rights.dropped |= std::exchange(rights.listing, listing) != listing;
      return;
    }
    if (!rights.exists && (rights.erased || end(row.until) <= site_.now)) return;
    const Rights before = rights;
    rights.exists = true;
    rights.dropped = false;
    rights.listing = 0;
    const std::optional<StaffRow> last = std::exchange(rights.last_read, row);
    const bool only_narrows = last ? end(row.until) < end(last->until) : !row.until;
    if (!last || last->lab != row.lab) rights.lab = row.lab;
    if ((!last || last->until != row.until) &&
        !(only_narrows && end(rights.until) < end(row.until))) {
      rights.until = row.until;
    }
    const bool removed = rights.removed_photos.contains(row.photo);
    if (site_.now < end(rights.until) && !removed) rights.photos.insert(row.photo);
    if (removed || rights.photos.empty() || rights.photos.contains(row.photo)) return;
    // An expired person's new photo is not enrolled, so the row may be somebody else's. What it
    // grants must wait.
    if (rights.lab && !before.lab) rights.lab = rights.last_read->lab = false;
    if (end(rights.until) > end(before.until)) {
      rights.until = before.until;
      rights.last_read->until = last ? last->until : Time::min();
    }
    if (before.dropped) std::tie(rights.dropped, rights.listing) = std::pair(true, before.listing);
  }

  std::mt19937 random_;
  Site site_;
  std::array<StaffRow, kStaff> file_;
  std::array<Rights, kEverybody> model_;
};

TEST(ImportModel, AccessChangesOnlyWhenAFileOrAnOperatorSaysSo) {
  int passed = 0;
  int stopped = 0;
  for (unsigned seed = 1; seed <= 12; ++seed) {
    Building building(seed);
    for (int step = 0; step < 250; ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      building.Step();
      if (step % 100 == 99) building.Restart();
      ASSERT_NO_FATAL_FAILURE(building.ExpectAsModelled());
    }
    passed += building.passed;
    stopped += building.stopped;
  }
  EXPECT_GT(std::min(passed, stopped), 3000) << "the walk must visit both";
}

}  // namespace
}  // namespace lintel::testing
