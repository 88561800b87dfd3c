#include "core/store/key_ring.h"

#include "core/base/files.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

class KeyRingTest : public ::testing::Test {
 protected:
  absl::StatusOr<Key> NewestOf(const std::string& text) {
    RETURN_IF_ERROR(WritePrivateFile(file, text));
    return KeyRing(file).Newest();
  }

  TempFolder folder;
  const std::filesystem::path file = folder.path() / "master.key";
  const Key key = RandomKey();
  const std::string hex = ToHex(AsBytes(key));
};

TEST_F(KeyRingTest, ReadsAFileAsEditorsSaveIt) {
  for (const std::string& text : {hex, hex + "\r\n", "\xEF\xBB\xBF" + hex + "\n\n",
                                  "# ours\n  " + hex + "  # from the safe\n"}) {
    EXPECT_EQ(Must(NewestOf(text)), key);
  }
}

TEST_F(KeyRingTest, RefusesWhatIsNoKeyAndKeepsTheFile) {
  for (const std::string& text : {std::string(), hex.substr(1), hex + "00", "x" + hex.substr(1)}) {
    EXPECT_REASON(NewestOf(text), "KEY_FILE_INVALID");
    EXPECT_EQ(ReadFile(file), text);
  }
}

TEST_F(KeyRingTest, RotatesToAKeyThatTheOperatorAddedOrElseToAFreshOne) {
  ASSERT_OK(NewestOf(hex));
  KeyRing ring(file);
  EXPECT_EQ(Must(ring.After(RandomKey())), key);
  const Key fresh = Must(ring.After(key));
  EXPECT_NE(fresh, key);
  KeyRing reread(file);
  EXPECT_EQ(Must(reread.Newest()), fresh);
  EXPECT_EQ(Must(reread.Find(KeyId(key), "The backup")), key);
}

}  // namespace
}  // namespace lintel::testing
