#include "core/image/hevc.h"

#include <libde265/de265.h>
#include <opencv2/core.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/refusal.h"

// Section numbers are those of ITU-T H.265, and a "unit" is a NAL unit.
namespace lintel::image {
namespace {

constexpr int kMaxHevcPadding = 64;  // One coding block.
constexpr size_t kMaxHevcUnits = 1024;
// A photo has three, or repeats them once. For each, libde265 may fill a table of 16 MB.
constexpr size_t kMaxParameterSets = 8;

absl::Status BadHevc() { return Damaged("HEIC", "its picture data is invalid"); }

// Reads the first bits of a unit, and zeros after them.
class BitReader {
 public:
  explicit BitReader(std::string_view unit) {
    int zeros = 0;
    for (const char byte : unit.substr(0, 256)) {
      if (zeros < 2 || byte != 3) bytes_ += byte;  // A 3 after two zeros is an escape.
      zeros = byte == 0 ? zeros + 1 : 0;
    }
  }

  void Skip(size_t count) { at_ += count; }
  uint32_t Bits(int count) {
    uint32_t value = 0;
    for (; count > 0; --count, ++at_) {
      value = value << 1 | (BigEndian(bytes_, at_ / 8, 1) >> (7 - at_ % 8) & 1);
    }
    return value;
  }
  // An Exp-Golomb number (9.2). Saturates far above any valid value.
  int ExpGolomb() {
    int zeros = 0;
    while (zeros < 24 && Bits(1) == 0) ++zeros;
    return static_cast<int>((1U << zeros) - 1 + Bits(zeros));
  }

 private:
  std::string bytes_;
  size_t at_ = 0;
};

// The bytes of samples in the picture that a sequence parameter set (7.3.2.2) describes, which must
// be an ordinary one of about `size`.
absl::StatusOr<int64_t> PictureBytes(std::string_view unit, cv::Size size) {
  BitReader bits(unit);
  bits.Skip(16 + 4);  // The unit's header, and which video parameter set.
  const uint32_t sub_layers = bits.Bits(3);
  bits.Skip(1 + 96);  // Nesting, then profile, tier and level.
  if (sub_layers > 0) {
    size_t described = 0;
    for (uint32_t i = 0; i < sub_layers; ++i) {
      described += 88 * bits.Bits(1);
      described += 8 * bits.Bits(1);
    }
    bits.Skip(2 * (8 - sub_layers) + described);
  }
  bits.ExpGolomb();  // Its id.
  const int chroma_format = bits.ExpGolomb();
  if (chroma_format == 3 && bits.Bits(1) != 0) return BadHevc();  // Planes coded apart.
  int width = bits.ExpGolomb();
  int height = bits.ExpGolomb();
  if (width > size.width + kMaxHevcPadding || height > size.height + kMaxHevcPadding) {
    return BadHevc();
  }
  const int64_t pixels = int64_t{width} * height;
  if (bits.Bits(1) != 0) {  // Margins to crop, which libde265 takes on trust.
    const int left = bits.ExpGolomb();
    width -= (left + bits.ExpGolomb()) * (chroma_format == 1 || chroma_format == 2 ? 2 : 1);
    const int top = bits.ExpGolomb();
    height -= (top + bits.ExpGolomb()) * (chroma_format == 1 ? 2 : 1);
  }
  if (width < size.width || height < size.height) return BadHevc();
  const int extra_luma_bits = bits.ExpGolomb();
  if (extra_luma_bits > 4 || bits.ExpGolomb() != extra_luma_bits) return BadHevc();
  const int64_t chroma_samples = pixels / (chroma_format == 3 ? 1 : chroma_format == 2 ? 2 : 4);
  return (pixels + 2 * chroma_samples) * (extra_luma_bits > 0 ? 2 : 1);
}

// Splits the hvcC box `config`, and then `data`, into units.
absl::StatusOr<std::vector<std::string_view>> SplitUnits(std::string_view config,
                                                         std::string_view data) {
  std::vector<std::string_view> units;
  FieldReader header(config);
  header.Bytes(21);
  const size_t length_bytes = (header.Number(1) & 3) + 1;
  for (uint64_t lists = header.Number(1); lists > 0; --lists) {
    header.Bytes(1);
    for (uint64_t n = header.Number(2); n > 0 && units.size() <= kMaxHevcUnits; --n) {
      units.push_back(header.Bytes(header.Number(2)));
    }
  }
  FieldReader body(data);
  while (!body.rest().empty() && units.size() <= kMaxHevcUnits) {
    units.push_back(body.Bytes(body.Number(length_bytes)));
  }
  if (header.overran() || body.overran() || units.size() > kMaxHevcUnits) return BadHevc();
  return units;
}

// Keeps parameter sets and then one IDR picture, which refers to no other. A photo needs no more,
// so the video half of the decoder never sees untrusted bytes.
absl::StatusOr<std::vector<std::string_view>> StillUnits(const std::vector<std::string_view>& units,
                                                         cv::Size size, int64_t max_bytes) {
  enum UnitType { kIdrWithLeading = 19, kIdr = 20, kVideoSet = 32, kSequenceSet, kPictureSet };
  std::vector<std::string_view> kept;
  bool in_picture = false;
  for (const std::string_view unit : units) {
    const uint32_t header = BigEndian(unit, 0, 2);
    const uint32_t type = header >> 9 & 63;
    const uint32_t layer = header >> 3 & 63;
    if (unit.size() < 3 || layer != 0 || type > kPictureSet) continue;
    if (type >= kVideoSet) {
      if (in_picture || kept.size() >= kMaxParameterSets) return BadHevc();
      if (type == kSequenceSet) {
        ASSIGN_OR_RETURN(const int64_t bytes, PictureBytes(unit, size));
        if (bytes > max_bytes) return TooMuchToHold("a HEIC");
      }
    } else {
      if (type != kIdr && type != kIdrWithLeading) return Unsupported("a HEIC of video frames");
      const bool first_slice = BigEndian(unit, 2, 1) >= 0x80;
      if (first_slice == in_picture) return BadHevc();
      in_picture = true;
    }
    kept.push_back(unit);
  }
  return kept;
}

// Allocates zeroed planes for libde265. It accepts a picture whose slices do not cover it, and
// leaves the rest unwritten. With its own allocator, that memory could show another caller's photo.
int AllocatePlanes(void* /*decoder*/, de265_image_spec* spec, de265_image* picture,
                   void* /*user*/) {
  constexpr size_t kVectorBytes = 64;  // Its vector code wants aligned rows, and overruns them.
  const size_t sample_bytes = de265_get_bits_per_pixel(picture, 0) > 8 ? 2 : 1;
  const size_t stride = cv::alignSize(spec->width, kVectorBytes) * sample_bytes;
  const de265_chroma chroma = de265_get_chroma_format(picture);
  const size_t chroma_stride = chroma == de265_chroma_444 ? stride : stride / 2;
  const size_t chroma_rows = chroma == de265_chroma_420 ? (spec->height + 1) / 2 : spec->height;
  const size_t luma_bytes = stride * spec->height;
  const size_t chroma_bytes = chroma_stride * chroma_rows;
  void* block = std::calloc(luma_bytes + 2 * chroma_bytes + 2 * kVectorBytes, 1);
  if (block == nullptr) return 0;
  uint8_t* luma = cv::alignPtr(static_cast<uint8_t*>(block), kVectorBytes);
  de265_set_image_plane(picture, 0, luma, static_cast<int>(stride), block);
  for (const int plane : {1, 2}) {
    de265_set_image_plane(picture, plane, luma + luma_bytes + (plane - 1) * chroma_bytes,
                          static_cast<int>(chroma_stride), nullptr);
  }
  return 1;
}

void FreePlanes(void* /*decoder*/, de265_image* picture, void* /*user*/) {
  std::free(de265_get_image_plane_user_data(picture, 0));
}

// The map from samples (Y, Cb, Cr, 1) to 8-bit RGB, after H.273. With y in [0, 1] and u, v in
// [-1/2, 1/2]: R = y + 2 (1 - Kr) v, B = y + 2 (1 - Kb) u, and G = (y - Kr R - Kb B) / Kg.
cv::Matx34f SamplesToRgb(ColourCoding coding, int bits, bool grey) {
  using Form = cv::Vec4f;
  const auto step = static_cast<float>(1 << (bits - 8));
  const float luma_gain = 255 / (coding.full_range ? 256 * step - 1 : 219 * step);
  const float chroma_gain = coding.full_range ? luma_gain : 255 / (224 * step);
  const float black = coding.full_range ? 0 : 16 * step;
  const Form y = Form(1, 0, 0, -black) * luma_gain;
  std::array<Form, 3> rgb = {y, y, y};
  if (!grey && coding.matrix == 0) {  // The planes are G, B and R.
    rgb = {Form(0, 0, 1, -black) * luma_gain, y, Form(0, 1, 0, -black) * luma_gain};
  } else if (!grey) {
    const bool bt709 = coding.matrix == 1;
    const bool bt2020 = coding.matrix == 9 || coding.matrix == 10;
    const float kr = bt709 ? 0.2126F : bt2020 ? 0.2627F : 0.299F;
    const float kb = bt709 ? 0.0722F : bt2020 ? 0.0593F : 0.114F;
    rgb[0] += Form(0, 0, 1, -128 * step) * (2 * (1 - kr) * chroma_gain);
    rgb[2] += Form(0, 1, 0, -128 * step) * (2 * (1 - kb) * chroma_gain);
    rgb[1] = (y - rgb[0] * kr - rgb[2] * kb) / (1 - kr - kb);
  }
  cv::Matx34f map;
  for (int i = 0; i < 12; ++i) map.val[i] = rgb[i / 4][i % 4];
  return map;
}

}  // namespace

void HevcPicture::FreeDecoder::operator()(void* decoder) const { de265_free_decoder(decoder); }

bool HevcPicture::Describes(std::string_view config, cv::Size size) {
  const absl::StatusOr<std::vector<std::string_view>> units = SplitUnits(config, {});
  return units.ok() && StillUnits(*units, size, std::numeric_limits<int64_t>::max()).ok();
}

absl::StatusOr<HevcPicture> HevcPicture::Decode(std::string_view config, std::string_view data,
                                                cv::Size size, int64_t max_bytes) {
  ASSIGN_OR_RETURN(std::vector<std::string_view> units, SplitUnits(config, data));
  ASSIGN_OR_RETURN(units, StillUnits(units, size, max_bytes));

  HevcPicture result;
  result.decoder_.reset(de265_new_decoder());
  void* decoder = result.decoder_.get();
  LINTEL_CHECK(decoder != nullptr);
  de265_image_allocation allocation{AllocatePlanes, FreePlanes};
  de265_set_image_allocation_functions(decoder, &allocation, nullptr);
  // With the sample adaptive offset filter on, libde265 ignores AllocatePlanes. The filter only
  // touches up a finished picture (8.7.3), so a photo decodes without it.
  de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, 1);
  de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_SUPPRESS_FAULTY_PICTURES, 1);
  for (const std::string_view unit : units) {
    de265_push_NAL(decoder, unit.data(), static_cast<int>(unit.size()), 0, nullptr);
  }
  de265_flush_data(decoder);
  // `more` stays set while a finished picture is waiting, so stop at the first picture too.
  for (int more = 1; more != 0 && result.picture_ == nullptr;) {
    // Fail on a warning too, because libde265 would go on and invent the damaged pixels.
    if (de265_decode(decoder, &more) != DE265_OK || de265_get_warning(decoder) != DE265_OK) {
      return BadHevc();
    }
    result.picture_ = de265_peek_next_picture(decoder);
  }
  if (result.picture_ == nullptr || de265_get_image_width(result.picture_, 0) < size.width ||
      de265_get_image_height(result.picture_, 0) < size.height) {
    return BadHevc();
  }
  return result;
}

ColourCoding HevcPicture::coding() const {
  return {de265_get_image_matrix_coefficients(picture_),
          de265_get_image_full_range_flag(picture_) != 0};
}

void HevcPicture::ReadRow(int y, ColourCoding coding, std::span<uint8_t> rgb) const {
  const de265_chroma chroma = de265_get_chroma_format(picture_);
  const int bits = de265_get_bits_per_pixel(picture_, 0);
  const int width = static_cast<int>(rgb.size() / 3);
  cv::Mat3f samples(1, width, cv::Vec3f());
  for (int plane = 0; plane < (chroma == de265_chroma_mono ? 1 : 3); ++plane) {
    const int shift_x = plane > 0 && chroma != de265_chroma_444 ? 1 : 0;
    const int shift_y = plane > 0 && chroma == de265_chroma_420 ? 1 : 0;
    int stride = 0;
    const uint8_t* row = de265_get_image_plane(picture_, plane, &stride);
    row += static_cast<size_t>(stride) * (y >> shift_y);
    const auto* deep_row = reinterpret_cast<const uint16_t*>(row);
    cv::Vec3f* out = samples[0];
    for (int x = 0; x < width; ++x) {
      out[x][plane] = bits > 8 ? deep_row[x >> shift_x] : row[x >> shift_x];
    }
  }
  cv::transform(samples, samples, SamplesToRgb(coding, bits, chroma == de265_chroma_mono));
  samples.convertTo(cv::Mat(1, width, CV_8UC3, rgb.data()), CV_8U);
}

}  // namespace lintel::image
