#include "core/engine/records.h"

#include <limits>

#include "tests/support/support.h"

namespace lintel::testing {
namespace {

template <typename Record>
void ExpectStrictRoundTrip(const Record& record,
                           absl::StatusOr<Record> (*decode)(std::string_view)) {
  const std::string bytes = Encode(record);
  EXPECT_EQ(Encode(Must(decode(bytes))), bytes);
  EXPECT_REASON(decode(bytes + "x"), "STORE_DAMAGED");
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_REASON(decode(bytes.substr(0, size)), "STORE_DAMAGED");
  }
}

TEST(Records, ComeBackWholeOrNotAtAll) {
  const Time time = FromMicros(-5);
  const PersonRecord person{
      {0, std::string("a\0b", 3), {"Zoë", {{"lab", "yes"}}, time, {}}, time, {{RandomKey(), time}}},
      {{0.5F, -0.25F}}};
  ExpectStrictRoundTrip(person, DecodePerson);
  EXPECT_EQ(Must(DecodePerson(Encode(person))).person.details, person.person.details);

  const GalleryOptions options{
      Features::kPixel, Method::kRandomQuadTree, Input::kAligned, false, 0.01, "embedder",
      Duration(0),      {3, 0.25, 0.75, ~0ULL}};
  ExpectStrictRoundTrip(GalleryRecord{"id", options, "recipe", time}, DecodeGallery);
  EXPECT_EQ(Must(DecodeGallery(Encode(GalleryRecord{.options = options}))).options, options);

  ExpectStrictRoundTrip(GenericRecord{time, {{1}, {2}}}, DecodeGeneric);
  ExpectStrictRoundTrip(
      Token{0, "door", Role::kDoor, {"a", "b"}, {{"k", ""}}, true, 60, RandomKey(), time, time},
      DecodeToken);
}

TEST(Records, NeverHoldATemplateThatIsNotFinite) {
  const GenericRecord record{{}, {{1}, {std::numeric_limits<float>::quiet_NaN()}}};
  EXPECT_REASON(DecodeGeneric(Encode(record)), "STORE_DAMAGED");
}

}  // namespace
}  // namespace lintel::testing
