#include <limits>

#include "core/site/codec.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

template <typename Record>
Record RoundTrip(const Record& record, absl::StatusOr<Record> (*decode)(std::string_view)) {
  const std::string bytes = Encode(record);
  EXPECT_REASON(decode(bytes + "x"), "STORE_DAMAGED");
  // Field 1000, which a later release might add.
  Record decoded = Must(decode(bytes + "\xc0\x3e\x01"));
  EXPECT_EQ(Encode(decoded), bytes);
  return decoded;
}

TEST(Records, APersonComesBackWhole) {
  const Time time = FromMicros(-5);
  const Statement said{.display_name = "",
                       .labels = {{"gone", std::nullopt}, {"lab", ""}},
                       .all_labels = true,
                       .valid_from = std::optional<Time>(),
                       .valid_until = time,
                       .cards = Cards()};
  PersonRecord record;
  record.person = {.id = std::string("a\0\xff", 3),
                   .details = {"Zoë", {{"lab", "yes"}}, time, {}, {"007"}},
                   .create_time = time,
                   .suspension = Suspension{"", Time()},
                   .expiry_set_time = time,
                   .removed_photos = {RandomKey()},
                   .sources = {{"hr", said, Listing::kFilteredOut, time, {"status"}}, {"silent"}},
                   .history_key = RandomKey(),
                   .added_by_confined_token = true};
  for (int photo = 0; photo < 2; ++photo) record.AddPhoto({RandomKey(), time});
  record.SetTemplate(0, "old", {0.5F, -0.25F});
  record.SetTemplate(1, "new", {1});
  const PersonRecord decoded = RoundTrip(record, DecodePerson);
  EXPECT_EQ(decoded.person, record.person);
  EXPECT_EQ(decoded.template_sets, record.template_sets);
}

TEST(Records, TheOthersComeBackWhole) {
  const Time time = FromMicros(-5);
  const GalleryOptions options{
      Features::kPixel, Method::kRandomQuadTree, Input::kAligned, false, 0.01, "embedder",
      Duration(0),      {3, 0.25, 0.75, ~0ULL}};
  const GalleryRecord gallery{
      "id", options, "recipe", time, RandomKey(), Upgrade{"next", "its recipe"}, 7, {"hr"}, true};
  EXPECT_EQ(RoundTrip(gallery, DecodeGallery).options, options);
  EXPECT_EQ(RoundTrip(gallery, DecodeGallery).upgrade, gallery.upgrade);

  const GenericRecord generic{time, {{"recipe", {{1}, {2}}}}};
  EXPECT_EQ(RoundTrip(generic, DecodeGeneric).template_sets, generic.template_sets);

  const Token token = RoundTrip(Token{0,
                                      "desk",
                                      Role::kEnroller,
                                      {"a", "b"},
                                      {{"k", ""}},
                                      true,
                                      60,
                                      RandomKey(),
                                      time,
                                      time,
                                      Time(),
                                      {{"visitor", "yes"}},
                                      Duration(1)},
                                DecodeToken);
  EXPECT_EQ(token.expire_time, Time());
  EXPECT_EQ(token.confined_labels, (Labels{{"visitor", "yes"}}));
  EXPECT_EQ(token.max_validity, Duration(1));
}

TEST(Records, NeverHoldATemplateThatIsNotFinite) {
  const GenericRecord record{{}, {{"recipe", {{1}, {std::numeric_limits<float>::quiet_NaN()}}}}};
  EXPECT_REASON(DecodeGeneric(Encode(record)), "STORE_DAMAGED");
}

}  // namespace
}  // namespace lintel::testing
