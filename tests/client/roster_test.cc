#include "client/cli/import/roster.h"

#include <gmock/gmock.h>

#include <fstream>
#include <string>
#include <vector>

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
      people.push_back(entry.id);
      for (const auto& photo : entry.photos)
        people.back() += " " + photo.lexically_relative(folder.path()).string();
    }
    return people;
  }

  testing::TempFolder folder;
  SheetOptions options;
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
  EXPECT_THAT(roster.entries, IsEmpty());
  EXPECT_EQ(roster.failures.size(), 3);
}

TEST_F(RosterTest, ReadsASheetHoweverItWasSaved) {
  Write("photos/Zoe\u0308.JPG");
  for (const char* text :
       {"id,photo,name,labels,valid_until\n007,photos/Zoe\u0308.JPG,Zoë "
        "A,lab=yes;site=n,2030-01-31T00:00:00Z",
        "\uFEFFsep=;\r\nStaff list;;\r\n\r\nEmployee No.;Full Name;Picture;LABELS;End date\r\n "
        "007\u00a0;Zoë  A;Photos\\zoë.jpg;\"lab = yes, site=n\";31.01.2030 00:00 UTC\r\n;;;;\r\n",
        "Notes\tvalid-until\tID\tFirst name\tSurname\tlabel:lab\tLabel: site\tphoto\r\t2030-01-31 "
        "01:00+01:00\t007\tZoe\u0308\tA\tyes\tn\tphotos/Zoë.JPG\r"}) {
    const Roster roster = testing::Must(Sheet(text));
    ASSERT_THAT(People(roster), ElementsAre("007 photos/Zoe\u0308.JPG")) << text;
    EXPECT_THAT(roster.failures, IsEmpty());
    EXPECT_EQ(Listed({}, roster.entries[0].details, false),
              (Details{.name = "Zoë A",
                       .labels = {{"lab", "yes"}, {"site", "n"}},
                       .valid_until = absl::FromUnixSeconds(1896048000)}));
  }
}

TEST_F(RosterTest, ARepeatedIdAddsPhotosUnlessItsRowsDisagree) {
  const Roster roster =
      testing::Must(Sheet("id,photo,name\na,1.jpg,\nb,2.jpg,B\na,3.jpg,A\nb,4.jpg,C\n"));
  ASSERT_THAT(People(roster), ElementsAre("a 1.jpg 3.jpg"));
  EXPECT_EQ(roster.entries[0].details.name, "A");
  ASSERT_EQ(roster.failures.size(), 1);
  EXPECT_THAT(roster.failures[0].error.ToString(), HasSubstr("Lines 3 and 5"));
}

TEST_F(RosterTest, ABadRowFailsByItsLineAndTheRestGoOn) {
  for (const std::string row :
       {",A,,,", "b,B", "b,B, C,,,2030-01-01", "1.2E+11,B,,,", "#N/A,B,,,", "b,B,lab,,",
        "b,B,k=1;k=2,,", "b,B,,,01/02/2030", "b,B,,,soon", "b,B,,2031-01-01,2030-01-01"}) {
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
  EXPECT_REASON(Sheet("PK\3\4"), "NOT_CSV");
  EXPECT_REASON(Sheet("id,name\na,Zo\xeb\n"), "BAD_ENCODING");
  EXPECT_REASON(Sheet("id,name\na,\"A\nb,B\n"), "BAD_QUOTE");
  EXPECT_REASON(Sheet("id,name\na,\"A\nb,\"B\"\n"), "BAD_QUOTE");
}

TEST_F(RosterTest, AsksAboutAColumnThatMayMarkLeavers) {
  const std::string text =
      "Code,photo,Gültig bis,Status,Office,Notes\na,a.jpg,01.02.2020,x,north,\n";
  ASSERT_OK(options.columns.Choose("id=code"));
  EXPECT_THAT(Sheet(text).status().ToString(), HasSubstr("valid_until=Gültig bis"));
  ASSERT_OK(options.columns.Choose("valid-until=Gültig bis"));
  EXPECT_THAT(Sheet(text).status().ToString(), HasSubstr("--ignore-column \"Status\""));
  options.columns.ignored = {"status"};
  options.date_order = DateOrder::kDayFirst;
  ASSERT_OK(options.columns.Choose("label:site=Office"));
  const Roster roster = testing::Must(Sheet(text));
  EXPECT_EQ(roster.entries.at(0).details.valid_until,
            testing::Must(ParseDate("2020-02-01", DayEdge::kEnd)));
  EXPECT_EQ(roster.entries.at(0).details.labels.at("site"), "north");
  EXPECT_THAT(roster.ignored_columns, ElementsAre("Notes"));
  ASSERT_OK(options.columns.Choose("name=Absent"));
  EXPECT_REASON(Sheet(text), "BAD_HEADER");
}

}  // namespace
}  // namespace lintel::cli
