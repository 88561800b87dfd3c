#include <random>
#include <unordered_set>

#include "tests/core/store/store_fixture.h"

namespace lintel::testing {
namespace {

class TransactionTest : public StoreTest {
 protected:
  std::map<RecordNumber, std::string> WrappedKeys() {
    std::map<RecordNumber, std::string> wrapped;
    EXPECT_OK(database->Query("SELECT * FROM keys", {}, [&](Row row) {
      wrapped[AsInt(row[0])] = AsBlob(row[1]);
      return absl::OkStatus();
    }));
    return wrapped;
  }

  // How many of these wrapped keys stand anywhere in the folder's files.
  size_t CountOnDisk(const std::vector<std::string>& wrapped) {
    std::unordered_set<std::string_view> absent(wrapped.begin(), wrapped.end());
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      const std::string bytes = ReadFile(entry.path());
      for (size_t at = 0; at < bytes.size(); ++at) {
        absent.erase(std::string_view(bytes).substr(at, wrapped[0].size()));
      }
    }
    return wrapped.size() - absent.size();
  }
};

TEST_F(TransactionTest, ChangesAreTheRecordsWrittenSinceARevision) {
  const RecordNumber first = Add("one");
  const RecordNumber second = Add("two");
  const RecordNumber third = Add("three");
  ASSERT_OK(Write([&](Transaction& store) {
    RETURN_IF_ERROR(store.Replace({first, RecordKind::kToken}, "uno"));
    return store.Erase({third, RecordKind::kToken});
  }));
  EXPECT_EQ(Must(ChangesIn(*database, keys)),
            (Bodies{{first, "uno"}, {second, "two"}, {third, {}}}));
  EXPECT_EQ(Must(ChangesIn(*database, keys, 3)), (Bodies{{first, "uno"}, {third, {}}}));
  EXPECT_EQ(Must(ChangesIn(*database, keys, 4)), Bodies());
}

TEST_F(TransactionTest, ManyChangesComeInOrderAndEndAtTheHandlersError) {
  constexpr size_t kRecords = 80;  // More batches than may wait.
  ASSERT_OK(Write([](Transaction& store) {
    for (size_t i = 0; i < kRecords; ++i) {
      Must(store.Add(RecordKind::kToken, 0, std::string(100'000 + i, 'x')));
    }
    return absl::OkStatus();
  }));
  for (size_t failing = 1; failing <= kRecords + 1; failing += 5) {
    size_t seen = 0;
    const absl::Status status = Transaction::Read(*database, keys, [&](Transaction& store) {
      return store.ReadChanges(0, [&](const Change& change) {
        EXPECT_EQ(change.body->size(), 100'000 + seen);
        return ++seen == failing ? InvalidArgument("NO", "") : absl::OkStatus();
      });
    });
    EXPECT_EQ(seen, std::min(failing, kRecords));
    EXPECT_EQ(ReasonOf(status), failing <= kRecords ? "NO" : "");
  }
}

TEST_F(TransactionTest, AFailedBodyCommitsNothing) {
  EXPECT_REASON(Write([](Transaction& store) {
                  RETURN_IF_ERROR(store.Add(RecordKind::kToken, 0, "lost").status());
                  return InvalidArgument("NO", "");
                }),
                "NO");
  EXPECT_EQ(Must(ReadHead(*database)).revision, 0);
  EXPECT_EQ(Add("kept"), kSiteNumber + 1);
}

TEST_F(TransactionTest, ErasedKeysLeaveEveryFileWhileTheTableGrows) {
  std::mt19937 random(1);
  std::vector<RecordNumber> alive;
  std::vector<std::string> erased;
  for (int round = 0; round < 12; ++round) {
    ASSERT_OK(Write([&](Transaction& store) {
      for (int i = 0; i < 150; ++i) {
        alive.push_back(Must(store.Add(RecordKind::kToken, 0, std::string(random() % 300, 'x'))));
      }
      return absl::OkStatus();
    }));
    const std::map<RecordNumber, std::string> wrapped = WrappedKeys();
    std::ranges::shuffle(alive, random);
    ASSERT_OK(Write([&](Transaction& store) {
      for (int i = 0; i < 60; ++i, alive.pop_back()) {
        erased.push_back(wrapped.at(alive.back()));
        RETURN_IF_ERROR(store.Erase({alive.back(), RecordKind::kToken}));
      }
      return absl::OkStatus();
    }));
  }
  EXPECT_GT(CountOnDisk(erased), 0) << "the search must be able to find them";
  ASSERT_OK(database->Purge());
  EXPECT_EQ(CountOnDisk(erased), 0);
}

TEST_F(TransactionTest, ErasingAGalleryErasesWhatItHolds) {
  const RecordNumber gallery = Add("gallery", RecordKind::kGallery);
  const RecordNumber person = Add("person", RecordKind::kPerson, gallery);
  const RecordNumber other = Add("other", RecordKind::kGallery);
  const std::string wrapped = WrappedKeys().at(person);
  ASSERT_OK(
      Write([&](Transaction& store) { return store.Erase({gallery, RecordKind::kGallery}); }));
  ASSERT_OK(database->Purge());
  EXPECT_EQ(CountOnDisk({wrapped}), 0);
  EXPECT_EQ(Must(ChangesIn(*database, keys)),
            (Bodies{{gallery, {}}, {person, {}}, {other, "other"}}));
}

TEST_F(TransactionTest, RotationLeavesNothingThatTheOldKeyOpens) {
  const RecordNumber number = Add("secret");
  const std::map<RecordNumber, std::string> before = WrappedKeys();
  const std::string old_id = Must(ReadHead(*database)).key_id;
  ASSERT_OK(Write([](Transaction& store) { return store.RotateKey(); }));
  ASSERT_OK(database->Purge());
  EXPECT_NE(Must(ReadHead(*database)).key_id, old_id);
  EXPECT_EQ(CountOnDisk({before.at(kSiteNumber), before.at(number)}), 0);
  KeyRing reread(folder.path() / "master.key");
  EXPECT_EQ(Must(ChangesIn(*database, reread)), (Bodies{{number, "secret"}}));
}

TEST_F(TransactionTest, TamperingIsDamage) {
  Add("one");
  Add("two");
  for (const char* tampering : {
           "UPDATE records SET sealed = (SELECT max(sealed) FROM records)",
           "UPDATE keys SET wrapped = (SELECT max(wrapped) FROM keys)",
           "UPDATE records SET parent = 7 WHERE number = 2",
           "UPDATE records SET sealed = NULL WHERE number = 2",
           "DELETE FROM records WHERE number = 2",
           "DELETE FROM keys WHERE number = 1",
           "DELETE FROM head",
           "DROP TABLE keys",
       }) {
    SCOPED_TRACE(tampering);
    const TempFolder scratch;
    const std::string copy = scratch.path() / "copy.db";
    ASSERT_OK(database->Run("VACUUM INTO CAST($1 AS TEXT)", {copy}));
    const std::unique_ptr<Database> tampered = Must(OpenSqlite(copy));
    ASSERT_OK(ChangesIn(*tampered, keys));
    ASSERT_OK(tampered->Run(tampering));
    EXPECT_REASON(ChangesIn(*tampered, keys), "STORE_DAMAGED");
  }
}

TEST_F(TransactionTest, CommitsAreFlushed) {
  for (const auto& [pragma, expected] : std::map<std::string, Value>{
           {"PRAGMA journal_mode", std::string_view("wal")}, {"PRAGMA synchronous", int64_t{2}}}) {
    bool as_expected = false;
    ASSERT_OK(database->Query(pragma, {}, [&](Row row) {
      as_expected = row[0] == expected;
      return absl::OkStatus();
    }));
    EXPECT_TRUE(as_expected) << pragma;
  }
}

}  // namespace
}  // namespace lintel::testing
