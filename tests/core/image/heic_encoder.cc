#include <libheif/heif.h>
#include <opencv2/imgproc.hpp>

#include <stdexcept>
#include <string>

#include "core/image/heif_file.h"
#include "tests/core/image/encoders.h"
#include "tests/support/support.h"

// The encoder behind libheif leaks on every call. The product does not link it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:libx265.so"; }

namespace lintel::testing {
namespace {

void Check(const heif_error& error) {
  if (error.code != heif_error_Ok) throw std::runtime_error(error.message);
}

heif_image* ToHeifImage(const cv::Mat& pixels, int bits) {
  const bool alpha = pixels.channels() == 4;
  cv::Mat rgb = Converted(pixels, alpha ? cv::COLOR_BGRA2RGBA : cv::COLOR_BGR2RGB);
  heif_chroma chroma = alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
  if (bits > 8) {
    rgb.convertTo(rgb, CV_16U, ((1 << bits) - 1) / 255.0);
    chroma = heif_chroma_interleaved_RRGGBB_LE;
  }
  heif_image* picture = nullptr;
  Check(heif_image_create(rgb.cols, rgb.rows, heif_colorspace_RGB, chroma, &picture));
  Check(heif_image_add_plane(picture, heif_channel_interleaved, rgb.cols, rgb.rows, bits));
  int stride = 0;
  uint8_t* plane = heif_image_get_plane(picture, heif_channel_interleaved, &stride);
  rgb.copyTo(cv::Mat(rgb.size(), rgb.type(), plane, stride));
  return picture;
}

std::string Extent(cv::Size size) {
  return Box("ispe", Big(0, 4) + Big(size.width, 4) + Big(size.height, 4));
}

}  // namespace

std::string Heic(const cv::Mat& pixels, int orientation, int bits, const char* chroma) {
  heif_context* context = heif_context_alloc();
  heif_encoder* encoder = nullptr;
  Check(heif_context_get_encoder_for_format(context, heif_compression_HEVC, &encoder));
  Check(heif_encoder_set_lossy_quality(encoder, 70));
  Check(heif_encoder_set_parameter_string(encoder, "preset", "ultrafast"));
  Check(heif_encoder_set_parameter_string(encoder, "chroma", chroma));
  Check(heif_encoder_set_parameter(encoder, "x265:pools", "none"));
  Check(heif_encoder_set_parameter(encoder, "x265:sao", "1"));  // As usual, but not in this preset.
  heif_encoding_options* options = heif_encoding_options_alloc();
  options->image_orientation = static_cast<heif_orientation>(orientation);
  heif_image* picture = ToHeifImage(pixels, bits);
  heif_image_handle* handle = nullptr;
  Check(heif_context_encode_image(context, picture, encoder, options, &handle));
  const std::string exif = Exif(orientation);
  Check(
      heif_context_add_exif_metadata(context, handle, exif.data(), static_cast<int>(exif.size())));

  std::string file;
  heif_writer writer{1, [](heif_context*, const void* data, size_t size, void* out) {
                       static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
                       return heif_error{heif_error_Ok, heif_suberror_Unspecified, ""};
                     }};
  Check(heif_context_write(context, &writer, &file));
  heif_image_handle_release(handle);
  heif_image_release(picture);
  heif_encoding_options_free(options);
  heif_encoder_release(encoder);
  heif_context_free(context);
  return file;
}

std::string Box(const std::string& type, const std::string& body) {
  return Big(8 + body.size(), 4) + type + body;
}

// Item 1 is the grid, and its tiles follow. All data is in the idat box.
std::string Heic(const HeicGrid& grid) {
  const size_t count = grid.tiles.size();
  std::string types;
  std::string locations;
  std::string data;
  const auto add_item = [&](size_t id, const std::string& type, const std::string& bytes) {
    types += Box("infe", Big(2 << 24, 4) + Big(id, 2) + Big(0, 2) + type + '\0');
    if (data.find(bytes) == std::string::npos) data += bytes;
    locations += Big(id, 2) + Big(1, 2) + Big(0, 2) + Big(1, 2) + Big(data.find(bytes), 4) +
                 Big(bytes.size(), 4);
  };
  add_item(1, "grid",
           Big(0, 2) + Big(count / grid.columns - 1, 1) + Big(grid.columns - 1, 1) +
               Big(grid.size.width, 2) + Big(grid.size.height, 2));

  std::string config;
  std::string references = Big(1, 2) + Big(count, 2);
  std::string uses = Big(1, 2) + Big(1 + grid.properties.size(), 1) + Big(3, 1);
  for (size_t i = 0; i < grid.properties.size(); ++i) uses += Big(0x84 + i, 1);
  for (size_t i = 0; i < count; ++i) {
    const image::HeifFile tile = Must(image::ParseHeif(grid.tiles[i]));
    add_item(i + 2, "hvc1", grid.before_each_tile + tile.items.at(tile.primary).Data());
    config = tile.items.at(tile.primary).Property("hvcC");
    references += Big(i + 2, 2);
    uses += Big(i + 2, 2) + Big(2, 1) + Big(0x81, 1) + Big(2, 1);
  }
  std::string properties = Box("hvcC", config) + Extent(grid.tile_size) + Extent(grid.size);
  for (const std::string& property : grid.properties) properties += property;

  const std::string full = Big(0, 4);  // A version and flags.
  return Box("ftyp", "heic" + Big(0, 4) + "mif1heic") +
         Box("meta",
             full + Box("pitm", full + Big(1, 2)) + Box("iinf", full + Big(count + 1, 2) + types) +
                 Box("iloc", Big(1 << 24, 4) + Big(0x4400, 2) + Big(count + 1, 2) + locations) +
                 Box("iref", full + Box("dimg", references)) +
                 Box("iprp",
                     Box("ipco", properties) + Box("ipma", full + Big(count + 1, 4) + uses)) +
                 Box("idat", data));
}

}  // namespace lintel::testing
