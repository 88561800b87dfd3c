#pragma once

#include <map>
#include <memory>

#include "core/store/sqlite_database.h"
#include "core/store/transaction.h"
#include "tests/support/support.h"

namespace lintel::testing {

// A new store in a folder of its own.
class StoreTest : public ::testing::Test {
 protected:
  StoreTest() {
    LINTEL_CHECK(CreateSqlite(file, [&](Database& empty) {
                   return Transaction::CreateStore(empty, keys);
                 }).ok());
    database = Must(OpenSqlite(file));
  }

  absl::Status Write(const Transaction::Body& body) {
    return Transaction::Write(*database, keys, body);
  }

  RecordNumber Add(const std::string& body, RecordKind kind = RecordKind::kToken,
                   RecordNumber parent = 0) {
    RecordNumber number = 0;
    EXPECT_OK(Write([&](Transaction& store) {
      number = Must(store.Add(kind, parent, body));
      return absl::OkStatus();
    }));
    return number;
  }

  using Bodies = std::map<RecordNumber, std::optional<std::string>>;
  static absl::StatusOr<Bodies> ChangesIn(Database& source, KeyRing& ring, int64_t after = 0) {
    Bodies bodies;
    RETURN_IF_ERROR(Transaction::Read(source, ring, [&](Transaction& store) {
      return store.ReadChanges(after, [&](const Change& change) {
        bodies[change.id.number] = change.body;
        return absl::OkStatus();
      });
    }));
    return bodies;
  }

  TempFolder folder;
  const std::filesystem::path file = folder.path() / "store.db";
  KeyRing keys{folder.path() / "master.key"};
  std::unique_ptr<Database> database;
};

}  // namespace lintel::testing
