#include "tests/core/image/encoders.h"

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>
#include <spng.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

// Needs <cstdio>.
#include <jpeglib.h>

#include "core/base/error.h"
#include "core/image/bytes.h"

namespace lintel::testing {

cv::Mat Scene(int width, int height) {
  cv::Mat coarse(3, 4, CV_8UC3);
  cv::RNG(7).fill(coarse, cv::RNG::UNIFORM, 30, 225);
  cv::Mat scene;
  cv::resize(coarse, scene, {width, height});
  return scene;
}

double Difference(const cv::Mat& a, const cv::Mat& b) {
  if (a.size() != b.size()) return std::numeric_limits<double>::infinity();
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(a.total() * a.channels());
}

cv::Mat Converted(const cv::Mat& pixels, int conversion) {
  cv::Mat converted;
  cv::cvtColor(pixels, converted, conversion);
  return converted;
}

std::string Little(uint64_t value, int bytes) {
  std::string text;
  for (; bytes > 0; --bytes, value >>= 8) text += static_cast<char>(value);
  return text;
}

std::string Big(uint64_t value, int bytes) {
  std::string text = Little(value, bytes);
  std::ranges::reverse(text);
  return text;
}

std::string Exif(int orientation, bool big_endian) {
  const auto n = big_endian ? Big : Little;
  const auto entry = [&](int tag, int value) {
    return n(tag, 2) + n(3, 2) + n(1, 4) + n(value, 2) + n(0, 2);
  };
  return (big_endian ? "MM" : "II") + n(42, 2) + n(8, 4) + n(2, 2) + entry(0x0100, 3) +
         entry(0x0112, orientation) + n(0, 4);
}

std::string Jpeg(const cv::Mat& pixels, const JpegOptions& options) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  uint8_t* bytes = nullptr;
  size_t size = 0;
  jpeg_mem_dest(&info, &bytes, &size);

  const bool inks = options.colour == JpegColour::kCmyk || options.colour == JpegColour::kYcck;
  cv::Mat rows = pixels;
  if (inks) {  // Photoshop's inverted inks, with a tenth of black.
    rows = Converted(pixels / 0.9, cv::COLOR_BGR2RGBA).mul(cv::Scalar(1, 1, 1, 0.9));
  }
  info.image_width = rows.cols;
  info.image_height = rows.rows;
  info.input_components = rows.channels();
  info.in_color_space = inks ? JCS_CMYK : rows.channels() == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 95, TRUE);
  info.arith_code = options.arithmetic;
  if (options.colour == JpegColour::kYcck) jpeg_set_colorspace(&info, JCS_YCCK);
  if (options.colour == JpegColour::kFullChroma) {
    info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = 1;
  }
  if (options.progressive) jpeg_simple_progression(&info);
  std::vector<jpeg_scan_info> scans;
  if (options.scan_per_coefficient) {
    for (int i = 0; i < 64 * rows.channels(); ++i) scans.push_back({1, {i / 64}, i % 64, i % 64});
    info.scan_info = scans.data();
    info.num_scans = static_cast<int>(scans.size());
  }

  jpeg_start_compress(&info, TRUE);
  if (!options.exif.empty()) {
    for (const std::string& segment :
         {std::string("not EXIF"), "Exif" + Big(0, 2) + options.exif}) {
      jpeg_write_marker(&info, JPEG_APP0 + 1, image::Unsigned(segment), segment.size());
    }
  }
  for (int y = 0; y < rows.rows; ++y) {
    JSAMPROW row = rows.ptr(y);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

std::string PngChunk(const std::string& type, const std::string& data) {
  uint32_t crc = ~0U;
  for (const char byte : type + data) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  return Big(data.size(), 4) + type + data + Big(~crc, 4);
}

std::string Png(const cv::Mat& pixels, const PngOptions& options) {
  const bool alpha = pixels.channels() == 4;
  const cv::Mat rgb = Converted(pixels, alpha ? cv::COLOR_BGRA2RGBA : cv::COLOR_BGR2RGB);
  spng_ctx* png = spng_ctx_new(SPNG_CTX_ENCODER);
  spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1);
  spng_set_option(png, SPNG_IMG_COMPRESSION_LEVEL, 1);
  spng_ihdr header{};
  header.width = rgb.cols;
  header.height = rgb.rows;
  header.bit_depth = 8 * rgb.elemSize1();
  header.color_type = alpha ? SPNG_COLOR_TYPE_TRUECOLOR_ALPHA : SPNG_COLOR_TYPE_TRUECOLOR;
  header.interlace_method = options.interlaced;
  spng_set_ihdr(png, &header);
  int error = spng_encode_image(png, rgb.data, rgb.total() * rgb.elemSize(), SPNG_FMT_PNG,
                                SPNG_ENCODE_FINALIZE);
  LINTEL_CHECK(error == 0);
  size_t size = 0;
  void* bytes = spng_get_png_buffer(png, &size, &error);
  std::string file(static_cast<char*>(bytes), size);
  std::free(bytes);
  spng_ctx_free(png);
  if (!options.exif.empty()) {
    file.insert(options.exif_last ? size - 12 : 33, PngChunk("eXIf", options.exif));
  }
  return file;
}

std::string Webp(const cv::Mat& pixels, bool lossless, const std::string& exif) {
  WebPConfig config;
  WebPPicture picture;
  LINTEL_CHECK(WebPConfigInit(&config) && WebPPictureInit(&picture));
  config.lossless = picture.use_argb = lossless;
  config.quality = lossless ? 0 : 95;
  config.method = 0;
  picture.width = pixels.cols;
  picture.height = pixels.rows;
  WebPMemoryWriter writer;
  WebPMemoryWriterInit(&writer);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  const auto load = pixels.channels() == 4 ? WebPPictureImportBGRA : WebPPictureImportBGR;
  LINTEL_CHECK(load(&picture, pixels.data, static_cast<int>(pixels.step)) &&
               WebPEncode(&config, &picture));
  WebPPictureFree(&picture);

  WebPData data{writer.mem, writer.size};
  WebPMux* mux = WebPMuxCreate(&data, 1);
  WebPMemoryWriterClear(&writer);
  data = {image::Unsigned(exif), exif.size()};
  if (!exif.empty()) WebPMuxSetChunk(mux, "EXIF", &data, 1);
  LINTEL_CHECK(WebPMuxAssemble(mux, &data) == WEBP_MUX_OK);
  std::string file(data.bytes, data.bytes + data.size);
  WebPDataClear(&data);
  WebPMuxDelete(mux);
  return file;
}

std::string Bmp(const cv::Mat& pixels, bool top_down) {
  std::string palette;
  for (int i = 0; i < 256 && pixels.channels() == 1; ++i) palette += Little(i * 0x010101, 4);
  std::string rows;
  for (int y = 0; y < pixels.rows; ++y) {
    rows.append(pixels.ptr<char>(top_down ? y : pixels.rows - 1 - y),
                pixels.cols * pixels.elemSize());
    rows.resize((rows.size() + 3) / 4 * 4);
  }
  const size_t start = 54 + palette.size();
  return "BM" + Little(start + rows.size(), 8) + Little(start, 4) + Little(40, 4) +
         Little(pixels.cols, 4) + Little(top_down ? -pixels.rows : pixels.rows, 4) + Little(1, 2) +
         Little(8 * pixels.channels(), 2) + Little(0, 24) + palette + rows;
}

std::string Pgm(const cv::Mat& grey, int white, bool text) {
  std::string file =
      fmt::format("P{}\n# 1 comment\n{} {}\n{}\n", text ? 2 : 5, grey.cols, grey.rows, white);
  for (const uint8_t value : cv::Mat1b(grey)) {
    const int sample = (value * white + 127) / 255;
    file += text ? fmt::format("{}\n", sample) : Big(sample, white > 255 ? 2 : 1);
  }
  return file;
}

}  // namespace lintel::testing
