#include "client/cli/import/roster.h"

#include <gmock/gmock.h>

#include <fstream>
#include <string>
#include <vector>

#include "client/cli/describe.h"
#include "tests/support/support.h"

namespace lintel::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class RosterTest : public ::testing::Test {
 protected:
  std::filesystem::path Write(const std::string& name, const std::string& bytes = "") const {
    std::filesystem::path path = folder.path() / name;
    create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  absl::StatusOr<Roster> Sheet(const std::string& text) const {
    return ReadSheet(Write("staff.csv", text), options);
  }

  // Each person as "id photo...".
  std::vector<std::string> People(const Roster& roster) const {
    std::vector<std::string> people;
    for (const RosterEntry& entry : roster.entries) {
      if (entry.stated.row() != v1::IMPORT_ROW_UNSPECIFIED) continue;
      people.push_back(entry.stated.person_id());
      for (const auto& photo : entry.photos)
        people.back() += " " + photo.lexically_relative(folder.path()).string();
    }
    return people;
  }

  testing::TempFolder folder;
  sheet::Options options;
};

TEST_F(RosterTest, ReadsBothLayoutsOfAFolderAndIgnoresStrays) {
  for (const char* name :
       {"007.JPG", "a.b.png", "a.b/2.heic", "Zoe\u0308/1.jpg", "a.md/1.jpg", ".DS_Store",
        "._007.JPG", "Thumbs.db", "a.b/Thumbs.db", "__MACOSX/x.jpg", "notes.txt"})
    Write(name);
  const Roster roster = testing::Must(ReadFolder(folder.path()));
  EXPECT_THAT(People(roster), ElementsAre("007 007.JPG", "Zoë Zoe\u0308/1.jpg",
                                          "a.b a.b/2.heic a.b.png", "a.md a.md/1.jpg"));
  EXPECT_THAT(roster.failures, IsEmpty());
}

TEST_F(RosterTest, AFileThatMightBeSomebodyIsAFailure) {
  for (const char* name : {"a.tiff", "sales/b/1.jpg", "\xe9.jpg"}) Write(name);
  const Roster roster = testing::Must(ReadFolder(folder.path()));
  EXPECT_THAT(People(roster), IsEmpty());
  EXPECT_EQ(roster.entries.size(), 2) << "a and sales are not to be taken for leavers";
  EXPECT_EQ(roster.failures.size(), 3);
}

TEST_F(RosterTest, ReadsASheetHoweverItWasSaved) {
  Write("photos/Zoe\u0308.JPG");
  for (const char* text :
       {"id,photo,name,labels,valid_until\n007,photos/Zoe\u0308.JPG,Zoë "
        "A,lab=yes;site=n,2030-01-31T00:00:00Z",
        "\uFEFFsep=;\r\nStaff list;;\r\n\r\nEmployee No.;Full Name;Picture;LABELS;End date\r\n "
        "007\u00a0;Zoë  A;Photos\\zoë.jpg;\"lab = yes, site=n\";31.01.2030 00:00 UTC\r\n;;;;\r\n",
        "\tvalid-until\tID\tFirst name\tSurname\tlabel:lab\tLabel: site\tphoto\r\t2030-01-31 "
        "01:00+01:00\t007\tZoe\u0308\tA\tyes\tn\tphotos/Zoë.JPG\r"}) {
    const Roster roster = testing::Must(Sheet(text));
    ASSERT_THAT(People(roster), ElementsAre("007 photos/Zoe\u0308.JPG")) << text;
    EXPECT_THAT(roster.failures, IsEmpty());
    const v1::ImportEntry& stated = roster.entries[0].stated;
    EXPECT_EQ(stated.display_name(), "Zoë A");
    EXPECT_EQ(DescribeLabels(stated.labels()), "lab=yes; site=n");
    EXPECT_EQ(stated.valid_until().time().seconds(), 1896048000);
    EXPECT_FALSE(stated.has_valid_from());
  }
}

TEST_F(RosterTest, ARepeatedIdAddsPhotosUnlessItsRowsDisagree) {
  const Roster roster =
      testing::Must(Sheet("id,photo,name\na,1.jpg,\nb,2.jpg,B\na,3.jpg,A\nb,4.jpg,C\n"));
  ASSERT_THAT(People(roster), ElementsAre("a 1.jpg 3.jpg"));
  EXPECT_EQ(roster.entries[0].stated.display_name(), "A");
  ASSERT_EQ(roster.failures.size(), 1);
  EXPECT_THAT(roster.failures[0].error.ToString(), HasSubstr("Lines 3 and 5"));
}

TEST_F(RosterTest, ABadRowFailsByItsLineAndTheRestGoOn) {
  for (const std::string row : {",A,,,", "b,B", "b,B, C,,,2030-01-01", "1.2E+11,B,,,", "#N/A,B,,,",
                                "b,B,lab,,", "b,B,k=1;k=2,,", "b,B,,,01/02/2030", "b,B,,,soon",
                                "b,B,,2081-01-01,2080-01-01", "b,B,,,1970-01-01"}) {
    const Roster roster = testing::Must(
        Sheet("id,name,labels,from,until\r\na,\"A\r\nA\",,,\r\n\r\n" + row + "\r\nc,C,,,n/a\r\n"));
    EXPECT_THAT(People(roster), ElementsAre("a", "c")) << row;
    ASSERT_EQ(roster.failures.size(), 1) << row;
    EXPECT_THAT(roster.failures[0].where, EndsWith("staff.csv:5"));
  }
}

TEST_F(RosterTest, RefusesASheetThatCannotBeTrusted) {
  EXPECT_REASON(Sheet(""), "BAD_HEADER");
  EXPECT_REASON(Sheet("a,a.jpg\n"), "BAD_HEADER");
  EXPECT_REASON(Sheet("id,Badge ID,photo\n"), "BAD_HEADER");
  EXPECT_REASON(Sheet("PK\3\4"), "BAD_WORKBOOK");
  EXPECT_REASON(Sheet("id,name\na,Zo\xeb\n"), "BAD_ENCODING");
  EXPECT_REASON(Sheet("id,name\na,\"A\nb,B\n"), "BAD_QUOTE");
  EXPECT_REASON(Sheet("id,name\na,\"A\nb,\"B\"\n"), "BAD_QUOTE");
}

TEST_F(RosterTest, StopsAtAnyColumnThatItDoesNotRead) {
  const std::string text =
      "Code,photo,Gültig bis,Status,Office,Notes,,\na,a.jpg,01.02.2020,x,north,,,?\n";
  ASSERT_OK(options.columns.Choose("id=code"));
  EXPECT_THAT(
      Sheet(text).status().ToString(),
      HasSubstr(R"("Gültig bis", "Status", "Office", "Notes", "column 8, with no header")"));
  ASSERT_OK(options.columns.Choose("valid-until=Gültig bis"));
  ASSERT_OK(options.columns.Choose("label:site=Office"));
  options.columns.ignored = {"status"};
  options.date_order = DateOrder::kDayFirst;
  EXPECT_THAT(Sheet(text).status().ToString(), HasSubstr(R"(read "Notes", "column 8)"));
  options.columns.ignore_others = true;
  const v1::ImportEntry stated = testing::Must(Sheet(text)).entries.at(0).stated;
  EXPECT_EQ(FromTimestamp(stated.valid_until().time()),
            testing::Must(ParseDate("2020-02-01", DayEdge::kEnd)));
  EXPECT_EQ(stated.labels().at("site"), "north");
  ASSERT_OK(options.columns.Choose("name=Absent"));
  EXPECT_REASON(Sheet(text), "BAD_HEADER");
}

TEST_F(RosterTest, ARowMustPassEveryColumnsFilter) {
  for (const char* condition : {"status=Active", "Status=on leave", "Left=", "Site!=closed"}) {
    ASSERT_OK(options.columns.Filter(condition));
  }
  const Roster roster =
      testing::Must(Sheet("id,Status,Left,Site,until\na, ACTIVE,,x,\nb,On "
                          "leave,,,\nc,Gone,,,soon\nd,Active,2020,,\ne,Active,,Closed.,\nf,,,,\n"));
  EXPECT_THAT(People(roster), ElementsAre("a", "b"));
  EXPECT_THAT(roster.failures, IsEmpty());
  EXPECT_EQ(roster.entries.at(2).stated.row(), v1::IMPORT_ROW_FILTERED_OUT);
  EXPECT_REASON(Sheet("id,Status,Left,name\n"), "BAD_HEADER");
}

TEST_F(RosterTest, ADatabasesNullDatesMeanNoEnd) {
  for (const std::string cell :
       {"1900-01-01 00:00:00.000", "1/1/1900", "30.12.1899", "0000-00-00", "0001-01-01T00:00:00",
        "1753-01-01", "9999-12-31", "31 Dec 9999", "99991231", "NULL"}) {
    const Roster roster = testing::Must(Sheet("id,until\na," + cell));
    ASSERT_THAT(People(roster), ElementsAre("a")) << cell;
    EXPECT_TRUE(roster.entries[0].stated.has_valid_until());
    EXPECT_FALSE(roster.entries[0].stated.valid_until().has_time()) << cell;
  }
  for (const std::string cell : {"2020-01-01 19:00", "20250331", "2020-01-01 00:00:00.0000"}) {
    EXPECT_TRUE(
        testing::Must(Sheet("id,until\na," + cell)).entries.at(0).stated.valid_until().has_time())
        << cell;
  }
  EXPECT_TRUE(
      testing::Must(Sheet("id,from\na,9999-12-31")).entries.at(0).stated.valid_from().has_time());
}

TEST_F(RosterTest, ABadRowStillSaysThatSomebodyHasLeft) {
  const Roster roster =
      testing::Must(Sheet("id,labels,until\na,oops,2020-01-31\nb,oops,2090-01-31\n"));
  EXPECT_EQ(roster.failures.size(), 2);
  ASSERT_THAT(People(roster), ElementsAre("a"));
  EXPECT_TRUE(roster.entries[0].stated.valid_until().has_time());
  EXPECT_EQ(roster.entries.at(1).stated.row(), v1::IMPORT_ROW_UNREADABLE);
}

TEST_F(RosterTest, QuotesWithinACellAreText) {
  const Roster roster =
      testing::Must(Sheet("id,name\n=\"007\",The \"B\" team\n\"=\"\"012\"\"\",\"A\n\"\"A\"\"\"\n"));
  ASSERT_THAT(People(roster), ElementsAre("007", "012"));
  EXPECT_EQ(roster.entries[0].stated.display_name(), "The \"B\" team");
}

}  // namespace
}  // namespace lintel::cli
