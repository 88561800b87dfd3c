#include "core/sheet/text.h"

#include "client/text/printable.h"
#include "tests/support/support.h"

namespace lintel::cli {
namespace {

TEST(TextTest, EscapesOnlyWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("Zoë 李 😀"), "Zoë 李 😀");
  EXPECT_EQ(Printable("a\033[2J\n\x7f"), R"(a\u001b[2J\u000a\u007f)");
  EXPECT_EQ(Printable("\xc2\x9b \xd8\x9c \xe2\x80\xa8"), R"(\u009b \u061c \u2028)");
  EXPECT_EQ(Printable("\xff \xe2\x80"), R"(\xff \xe2\x80)");
}

TEST(TextTest, ACaptionLosesOnlyWhatItsFontLacks) { EXPECT_EQ(ToAscii("Zoë 李"), "Zoe ?"); }

TEST(TextTest, DecodesByMarkOrByNameAndNeverGuesses) {
  EXPECT_EQ(testing::Must(DecodeText("\xef\xbb\xbfZoë", "windows-1252")), "Zoë");
  EXPECT_EQ(testing::Must(DecodeText({"\xff\xfeZ\0o\0\xeb\0", 8}, "utf-8")), "Zoë");
  EXPECT_EQ(testing::Must(DecodeText("Zo\xeb", "windows-1252")), "Zoë");
  EXPECT_REASON(DecodeText("Zo\xeb", "utf-8"), "BAD_ENCODING");
  EXPECT_REASON(DecodeText("Zoe", "no-such-encoding"), "BAD_ENCODING");
}

TEST(TextTest, ALetterKeepsThirtyMarks) {
  std::string marks;
  for (int i = 0; i < 30; ++i) marks += "\u0316";
  EXPECT_EQ(Tidy("x" + marks + marks + "y" + marks), "x" + marks + "y" + marks);
}

TEST(TextTest, CutKeepsCharactersWhole) {
  EXPECT_EQ(Cut("aë李", 5), "aë");
  EXPECT_EQ(Cut("aë李", 6), "aë李");
}

}  // namespace
}  // namespace lintel::cli
