#include "core/image/encode.h"

#include <absl/cleanup/cleanup.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// This needs <cstdio>.
#include <jpeglib.h>

#include "core/base/error.h"

namespace lintel {
namespace {

struct JpegWriter {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  std::jmp_buf on_error{};
  unsigned char* file = nullptr;
  unsigned long size = 0;  // NOLINT(google-runtime-int): libjpeg's type.
};

// libjpeg reports an error by longjmp, so nothing here may need a destructor.
bool Compress(const cv::Mat& bgr, int quality, JpegWriter& writer) {
  jpeg_compress_struct& info = writer.info;
  info.err = jpeg_std_error(&writer.errors);
  info.client_data = &writer;
  writer.errors.error_exit = [](j_common_ptr failed) {
    std::longjmp(static_cast<JpegWriter*>(failed->client_data)->on_error, 1);
  };
  if (setjmp(writer.on_error) != 0) return false;
  jpeg_create_compress(&info);
  jpeg_mem_dest(&info, &writer.file, &writer.size);
  info.image_width = bgr.cols;
  info.image_height = bgr.rows;
  info.input_components = 3;
  info.in_color_space = JCS_EXT_BGR;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, quality, TRUE);
  jpeg_start_compress(&info, TRUE);
  for (int y = 0; y < bgr.rows; ++y) {
    JSAMPROW row = bgr.data + y * bgr.step;
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  return true;
}

}  // namespace

absl::StatusOr<std::string> EncodeJpeg(const cv::Mat& bgr, int quality) {
  JpegWriter writer;
  const bool written = Compress(bgr, quality, writer);
  // libjpeg updates `file` only when it finishes. After a failure, make it do so now, so that its
  // latest buffer is the one freed.
  if (!written && writer.info.dest != nullptr) writer.info.dest->term_destination(&writer.info);
  const absl::Cleanup release = [&] {
    jpeg_destroy_compress(&writer.info);
    std::free(writer.file);
  };
  if (written) return std::string(reinterpret_cast<const char*>(writer.file), writer.size);
  return ResourceExhausted("IMAGE_DECODER_FAILED",
                           "The server has no memory to make the picture. Try again.");
}

}  // namespace lintel
