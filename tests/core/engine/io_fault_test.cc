#include <sqlite3.h>

#include <map>

#include "core/engine/tokens.h"
#include "tests/core/engine/site.h"

namespace lintel::testing {
namespace {

// Makes SQLite's reads, writes, flushes and truncations fail, on the real files.
class FaultyDisk {
 public:
  FaultyDisk() {
    real = sqlite3_vfs_find(nullptr);
    vfs_ = *real;
    vfs_.zName = "faulty";
    vfs_.xOpen = Open;
    sqlite3_vfs_register(&vfs_, 1);
  }
  ~FaultyDisk() { sqlite3_vfs_unregister(&vfs_); }

  // The Nth operation from now fails, and if `lasting` so do all after it.
  static void FailAt(int operation, bool lasting) { plan = {operation, lasting}; }
  // Returns whether the fault was reached.
  static bool Clear() { return std::exchange(plan, {}).reached; }
  static inline int operations = 0;

 private:
  struct Plan {
    int countdown;
    bool lasting;
    bool reached;
  };

  static bool Fails() {
    ++operations;
    const bool fails = --plan.countdown == 0 || (plan.reached && plan.lasting);
    plan.reached = plan.reached || fails;
    return fails;
  }

  static int Open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out) {
    const int result = real->xOpen(real, name, file, flags, out);
    if (result != SQLITE_OK) return result;
    // SQLite has a table for each way of locking. They share these four functions.
    static std::map<const sqlite3_io_methods*, sqlite3_io_methods> wrapped;
    static const sqlite3_io_methods plain = *file->pMethods;
    sqlite3_io_methods& methods = wrapped.emplace(file->pMethods, *file->pMethods).first->second;
    methods.xRead = [](sqlite3_file* f, void* data, int size, sqlite3_int64 at) {
      return Fails() ? SQLITE_IOERR_READ : plain.xRead(f, data, size, at);
    };
    methods.xWrite = [](sqlite3_file* f, const void* data, int size, sqlite3_int64 at) {
      if (!Fails()) return plain.xWrite(f, data, size, at);
      plain.xWrite(f, data, size / 2, at);
      return SQLITE_FULL;
    };
    methods.xSync = [](sqlite3_file* f, int how) {
      return Fails() ? SQLITE_IOERR_FSYNC : plain.xSync(f, how);
    };
    methods.xTruncate = [](sqlite3_file* f, sqlite3_int64 size) {
      return Fails() ? SQLITE_IOERR_TRUNCATE : plain.xTruncate(f, size);
    };
    file->pMethods = &methods;
    return result;
  }

  static inline sqlite3_vfs* real = nullptr;
  static inline Plan plan = {};
  sqlite3_vfs vfs_{};
};

// One write of each kind, all safe to repeat.
std::vector<std::function<absl::Status()>> WritesOn(Site& site) {
  const auto id = [](const char* request_id) { return Caller{.request_id = request_id}; };
  return {
      [=, &site] { return site.Enroll(1, 0, id("a")).status(); },
      [=, &site] { return site.Enroll(2, 0, id("b")).status(); },
      [=, &site] { return site.AddGeneric(9, id("c")).status(); },
      [=, &site] { return site.Delete(2, id("d")).status(); },
      [=, &site] {
        const auto rotate = [](Edit& edit) { return edit.store.RotateKey(); };
        return site.engine().Erase(id("e"), rotate).status();
      },
      [=, &site] {
        return UpdatePerson(site.engine(), id("f"), Site::kGallery, Site::Id(1), {"Name"}).status();
      },
  };
}

// Without the key's id, which is random.
std::string Outcome(Site& site) {
  const std::string served = Served(*site.engine().state());
  return served.substr(0, served.find(',')) + served.substr(served.find('\n'));
}

class IoFault : public ::testing::TestWithParam<bool> {
  FaultyDisk disk_;
};

TEST_P(IoFault, FailingTheNthOperationForEveryNLosesNothing) {
  std::string expected;
  {
    Site site;
    for (const auto& write : WritesOn(site)) ASSERT_OK(write());
    expected = Outcome(site);
  }
  int operation = 0;
  int failed_writes = 0;
  for (bool reached = true; reached;) {
    SCOPED_TRACE(++operation);
    Site site;
    site.Reopen();  // With a cold cache, so that reads fail too.
    reached = false;
    FaultyDisk::FailAt(operation, GetParam());
    for (const auto& write : WritesOn(site)) {
      const absl::Status status = write();
      if (status.ok()) continue;
      ++failed_writes;
      ASSERT_TRUE(absl::IsUnavailable(status) || ReasonOf(status) == "DISK_FULL") << status;
      const std::string served = Served(*site.engine().state());
      reached = FaultyDisk::Clear();
      ASSERT_EQ(served, Served(*Must(site.Open())->state()));
      ASSERT_OK(write());
    }
    reached = FaultyDisk::Clear() || reached;
    ASSERT_EQ(Outcome(site), expected);
    site.Reopen();
    ASSERT_EQ(Outcome(site), expected);
  }
  RecordProperty("operations", operation - 1);
  EXPECT_GT(failed_writes, 100);
}

INSTANTIATE_TEST_SUITE_P(OnceAndLasting, IoFault, ::testing::Bool());

TEST(DecisionAudit, NeverTouchesTheDiskAndOutlastsAFault) {
  const FaultyDisk disk;
  Site site;
  ASSERT_OK(site.Enroll(1));
  const TokenCreated created = Must(CreateToken(site.engine(), {}, {.name = "door"}));
  const Door door{.token = Must(Authenticate(*site.engine().state(), created.secret)),
                  .gallery_id = Site::kGallery};
  const Template probe = site.Face(1, 1);

  FaultyDisk::FailAt(1, true);
  const int operations = FaultyDisk::operations;
  const Verdict verdict = Must(Judge(site.engine(), door, {site.gallery()}, {&probe, 1}));
  EXPECT_EQ(FaultyDisk::operations, operations);
  EXPECT_FALSE(site.engine().FlushAudit().ok());
  FaultyDisk::Clear();
  ASSERT_OK(site.engine().FlushAudit());
  EXPECT_EQ(Must(ReadAudit(*Must(site.engine().Connect()), {.id = verdict.event_id})).size(), 1);
}

}  // namespace
}  // namespace lintel::testing
