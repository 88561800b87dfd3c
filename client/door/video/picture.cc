#include "client/door/video/picture.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "core/base/error.h"

extern "C" {
#include <jpeglib.h>
#include <libavutil/frame.h>
#include <libswscale/swscale.h>
}

namespace lintel::door {
namespace {

constexpr int kSamplesPerCellSide = 8;
constexpr int kMaxColumns = 8 * Thumbnail::kRows;
// The height that the door's smallest face keeps. The embedders take 112 pixels.
constexpr double kFacePixels = 120;
constexpr double kUsualHeight = 720;
// The server would reduce a longer side again.
constexpr double kLongestSide = 2560;
// Liveness reads the skin's texture, which harder compression removes.
constexpr int kJpegQuality = 95;
// libswscale's vector code may write past the end of a row.
constexpr size_t kSpareBytes = 256;

struct Size {
  double width, height;
};

Size UprightSize(const Frame& frame) {
  Size size{frame.pixels->width * frame.pixel_aspect, static_cast<double>(frame.pixels->height)};
  if (frame.orientation.transpose) std::swap(size.width, size.height);
  return size;
}

// `width` and `height` are those of the result.
std::vector<uint8_t> Upright(std::vector<uint8_t> stored, int width, int height, int channels,
                             Orientation turn) {
  if (!turn.transpose && !turn.flip_x && !turn.flip_y) return stored;
  std::vector<uint8_t> upright(stored.size());
  uint8_t* out = upright.data();
  for (int y = 0; y < height; ++y) {
    const int row = turn.flip_y ? height - 1 - y : y;
    for (int x = 0; x < width; ++x) {
      const int column = turn.flip_x ? width - 1 - x : x;
      const int index = turn.transpose ? column * height + row : row * width + column;
      for (int c = 0; c < channels; ++c) *out++ = stored[index * channels + c];
    }
  }
  return upright;
}

// The plain twin of a deprecated YUVJ format, for which libswscale would rebuild its tables on
// every frame. The caller sets the full range separately.
AVPixelFormat WithoutRange(AVPixelFormat format) {
  switch (format) {
    case AV_PIX_FMT_YUVJ420P:
      return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P:
      return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ444P:
      return AV_PIX_FMT_YUV444P;
    default:
      return format;
  }
}

}  // namespace

void FrameConverter::FreeScaler::operator()(SwsContext* scaler) const { sws_freeContext(scaler); }

absl::StatusOr<std::vector<uint8_t>> FrameConverter::Scale(Scaler& scaler, const Frame& frame,
                                                           int width, int height, int channels) {
  const AVFrame& in = *frame.pixels;
  const auto format = static_cast<AVPixelFormat>(in.format);
  const bool colour = channels > 1;
  const int out_width = frame.orientation.transpose ? height : width;
  const int out_height = frame.orientation.transpose ? width : height;
  scaler.reset(sws_getCachedContext(scaler.release(), in.width, in.height, WithoutRange(format),
                                    out_width, out_height,
                                    colour ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_GRAY8,
                                    colour ? SWS_BICUBIC : SWS_POINT, nullptr, nullptr, nullptr));
  if (!scaler) return absl::UnimplementedError("Its pixel format is unknown. Choose H.264.");
  if (colour) {
    // A video that names no matrix gets BT.601, as in FFmpeg.
    const int* matrix = sws_getCoefficients(in.colorspace);
    const bool full_range = in.color_range == AVCOL_RANGE_JPEG || WithoutRange(format) != format;
    constexpr int kUnchanged = 1 << 16;
    sws_setColorspaceDetails(scaler.get(), matrix, full_range ? 1 : 0, matrix, 1, 0, kUnchanged,
                             kUnchanged);
  }
  const size_t bytes = static_cast<size_t>(width) * height * channels;
  std::vector<uint8_t> stored(bytes + kSpareBytes);
  uint8_t* const planes[4] = {stored.data()};
  const int strides[4] = {out_width * channels};
  if (sws_scale(scaler.get(), in.data, in.linesize, 0, in.height, planes, strides) != out_height) {
    return absl::DataLossError("A frame could not be converted.");
  }
  stored.resize(bytes);
  return Upright(std::move(stored), width, height, channels, frame.orientation);
}

absl::StatusOr<Thumbnail> FrameConverter::ToThumbnail(const Frame& frame) {
  constexpr int kSide = kSamplesPerCellSide;
  const Size size = UprightSize(frame);
  const int columns = static_cast<int>(
      std::clamp<double>(Thumbnail::kRows * size.width / size.height, 1, kMaxColumns));
  ASSIGN_OR_RETURN(const std::vector<uint8_t> samples,
                   Scale(thumbnail_scaler_, frame, columns * kSide, Thumbnail::kRows * kSide, 1));
  Thumbnail thumbnail{columns, std::vector<float>(columns * Thumbnail::kRows)};
  const uint8_t* sample = samples.data();
  for (int y = 0; y < Thumbnail::kRows * kSide; ++y) {
    for (int column = 0; column < columns; ++column) {
      int sum = 0;
      for (int x = 0; x < kSide; ++x) sum += *sample++;
      thumbnail.cells[y / kSide * columns + column] += static_cast<float>(sum) / (kSide * kSide);
    }
  }
  return thumbnail;
}

absl::StatusOr<Picture> FrameConverter::ToPicture(const Frame& frame, const ViewRules& rules) {
  const Size size = UprightSize(frame);
  const double enough = std::max(kUsualHeight, kFacePixels / rules.min_face_height);
  const double scale =
      std::min({1.0, enough / size.height, kLongestSide / std::max(size.width, size.height)});
  // libswscale's vector code drops the last pixels of a row that is no multiple of 8.
  const auto side = [&](double length, bool is_stored_row) {
    const int step = is_stored_row ? 8 : 2;
    return step * std::max(1, static_cast<int>(std::lround(scale * length / step)));
  };
  Picture picture{side(size.width, !frame.orientation.transpose),
                  side(size.height, frame.orientation.transpose)};
  ASSIGN_OR_RETURN(picture.rgb, Scale(picture_scaler_, frame, picture.width, picture.height, 3));
  return picture;
}

std::string EncodeJpeg(const Picture& picture) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct encoder{};
  encoder.err = jpeg_std_error(&errors);  // Exits, but only for want of memory.
  jpeg_create_compress(&encoder);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&encoder, &bytes, &size);
  encoder.image_width = picture.width;
  encoder.image_height = picture.height;
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, kJpegQuality, TRUE);
  jpeg_start_compress(&encoder, TRUE);
  for (int y = 0; y < picture.height; ++y) {
    auto* row = const_cast<uint8_t*>(&picture.rgb[y * picture.width * 3]);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  std::string jpeg(reinterpret_cast<const char*>(bytes), size);
  std::free(bytes);
  return jpeg;
}

}  // namespace lintel::door
