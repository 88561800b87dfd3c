#include "server/runtime/certificates.h"

#include "tests/support/support.h"

namespace lintel::testing {
namespace {

TEST(OwnAuthority, RenewsWhenDueOrRenamedUnderTheSameAuthority) {
  using std::chrono::days;
  const TempFolder folder;
  const OwnAuthority authority(folder.path(), {"door.example", "::1"});
  const Time start = std::chrono::floor<days>(SystemNow());
  EXPECT_TRUE(Must(authority.Renew(start)));
  const std::string trusted = ReadFile(authority.authority_certificate());

  EXPECT_FALSE(Must(authority.Renew(start + days(59))));
  EXPECT_TRUE(Must(authority.Renew(start + days(61))));
  EXPECT_EQ(Must(ExpiryOf(authority.server_files().certificate)), start + days(61 + 90));
  EXPECT_TRUE(Must(OwnAuthority(folder.path(), {"other.example"}).Renew(start + days(61))));
  EXPECT_EQ(ReadFile(authority.authority_certificate()), trusted);
  EXPECT_OK(CheckCertificateFiles(authority.server_files()));

  // A lost key must not lead to a new authority that no terminal trusts.
  std::filesystem::remove(folder.path() / "ca.key");
  EXPECT_REASON(authority.Renew(start + days(200)), "FILE_ERROR");
  EXPECT_EQ(ReadFile(authority.authority_certificate()), trusted);
}

TEST(OwnAuthority, RefusesWhatIsNoName) {
  const TempFolder folder;
  for (const char* name : {"", "https://door", "door:50051", "a,IP:1.2.3.4"}) {
    EXPECT_REASON(OwnAuthority(folder.path(), {name}).Renew(SystemNow()), "INVALID_FLAG") << name;
  }
}

}  // namespace
}  // namespace lintel::testing
