#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <optional>

// These need <cstdio>, and the second needs the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/formats.h"
#include "core/image/orientation.h"
#include "core/image/pixels.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

// Encoders write about 10. Each scan is a pass over the whole picture, and can be a few bytes long.
constexpr int kMaxJpegScans = 64;

// Owns libjpeg's state, and turns its errors into a Status.
class JpegReader {
 public:
  JpegReader() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = Fail;
    errors_.emit_message = OnMessage;
    progress_.progress_monitor = OnProgress;
  }
  ~JpegReader() { jpeg_destroy_decompress(&info_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  absl::StatusOr<Stored> Read(std::string_view file) {
    RETURN_IF_ERROR(Try([&] {
      jpeg_create_decompress(&info_);
      info_.progress = &progress_;
      info_.mem->max_memory_to_use = kMaxHeldBytes;
      jpeg_mem_src(&info_, Unsigned(file), file.size());
      jpeg_set_marker_processor(&info_, JPEG_APP0 + 1, OnApp1);
      jpeg_read_header(&info_, TRUE);
    }));
    ASSIGN_OR_RETURN(const cv::Size size,
                     CheckedSize("JPEG", info_.image_width, info_.image_height));
    // No camera or browser uses it, and its decoder cannot tell when data is missing.
    if (info_.arith_code) return Unsupported("an arithmetic-coded JPEG");

    const bool cmyk = info_.num_components == 4;
    info_.out_color_space = cmyk ? JCS_CMYK : JCS_EXT_BGR;
    info_.scale_num = ScaleInEighths(size);
    info_.scale_denom = 8;
    RETURN_IF_ERROR(Try([&] { jpeg_start_decompress(&info_); }));
    if (lacks_end_marker_ && !HasEveryScan())
      return Damaged("JPEG", "it ends before its last scan");
    cv::Mat pixels(static_cast<int>(info_.output_height), static_cast<int>(info_.output_width),
                   CV_8UC(info_.output_components));
    RETURN_IF_ERROR(Try([&] {
      while (info_.output_scanline < info_.output_height) {
        JSAMPROW row = pixels.ptr(static_cast<int>(info_.output_scanline));
        jpeg_read_scanlines(&info_, &row, 1);
      }
      jpeg_finish_decompress(&info_);  // Stops at the end marker, whatever follows it.
    }));
    if (cmyk) pixels = CmykToBgr(pixels);
    return Stored{Shrink(pixels, ReducedSize(size)), size, orientation_.value_or(1)};
  }

 private:
  // libjpeg reports an error by longjmp, so `calls` must own nothing with a destructor.
  template <typename Calls>
  absl::Status Try(const Calls& calls) {
    if (setjmp(on_error_) != 0) return Failure();
    calls();
    return absl::OkStatus();
  }

  // Whether a file with no end marker is complete all the same. jpeg_start_decompress has read
  // every scan of a multi-scan file by now. Within a scan, libjpeg itself notices missing data.
  bool HasEveryScan() const {
    for (int component = 0; component < info_.num_components; ++component) {
      if (info_.comp_info[component].quant_table == nullptr) return false;  // It was in no scan.
      const auto is_whole = [](int missing_bits) { return missing_bits == 0; };
      if (info_.progressive_mode && !std::ranges::all_of(info_.coef_bits[component], is_whole)) {
        return false;
      }
    }
    return true;
  }

  absl::Status Failure() {
    if (info_.input_scan_number > kMaxJpegScans) {
      return TooComplex(fmt::format("a JPEG of more than {} scans", kMaxJpegScans));
    }
    // Past max_memory_to_use, libjpeg asks for a temporary file.
    if (errors_.msg_code == JERR_NO_BACKING_STORE) return TooMuchToHold("a JPEG in several scans");
    if (errors_.msg_code == JERR_IMAGE_TOO_BIG) {
      return CheckedSize("JPEG", info_.image_width, info_.image_height).status();
    }
    if (errors_.msg_code == JERR_BAD_PRECISION || errors_.msg_code == JERR_SOF_UNSUPPORTED) {
      return Unsupported("a 12-bit, lossless or hierarchical JPEG");
    }
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    return Damaged("JPEG", message.data());
  }

  [[noreturn]] static void Fail(j_common_ptr info) {
    std::longjmp(static_cast<JpegReader*>(info->client_data)->on_error_, 1);
  }

  // After most warnings libjpeg invents pixels, so they are errors here. The few that are allowed
  // come from real cameras and editors, and lose nothing.
  static void OnMessage(j_common_ptr info, int level) {
    const int code = info->err->msg_code;
    if (code == JWRN_JPEG_EOF) {  // Some cameras leave out the end marker, and nothing else.
      static_cast<JpegReader*>(info->client_data)->lacks_end_marker_ = true;
      return;
    }
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) Fail(info);
  }

  static void OnProgress(j_common_ptr info) {
    if (static_cast<JpegReader*>(info->client_data)->info_.input_scan_number > kMaxJpegScans) {
      Fail(info);
    }
  }

  // Reads EXIF in place. jpeg_save_markers would copy every segment, in time quadratic in their
  // number.
  static boolean OnApp1(j_decompress_ptr info) {
    const std::string_view rest(reinterpret_cast<const char*>(info->src->next_input_byte),
                                info->src->bytes_in_buffer);
    const size_t length = BigEndian(rest, 0, 2);  // Counts its own two bytes.
    if (length < 2 || length > rest.size()) ERREXIT(info, JERR_BAD_LENGTH);
    const std::string_view segment = rest.substr(2, length - 2);
    std::optional<int>& orientation = static_cast<JpegReader*>(info->client_data)->orientation_;
    if (!orientation && segment.starts_with(kExifPrefix)) orientation = ExifOrientation(segment);
    info->src->next_input_byte += length;
    info->src->bytes_in_buffer -= length;
    return TRUE;
  }

  // Files follow Photoshop in storing 255 for no ink, so red is C K / 255, and so on.
  static cv::Mat CmykToBgr(const cv::Mat& cmyk) {
    cv::Mat bgr(cmyk.size(), CV_8UC3);
    const uint8_t* in = cmyk.data;
    uint8_t* out = bgr.data;
    for (size_t i = cmyk.total(); i > 0; --i, in += 4, out += 3) {
      for (int c = 0; c < 3; ++c) out[c] = (in[2 - c] * in[3] + 127) / 255;
    }
    return bgr;
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf on_error_{};
  std::optional<int> orientation_;
  bool lacks_end_marker_ = false;
};

}  // namespace

absl::StatusOr<Stored> DecodeJpeg(std::string_view file) { return JpegReader().Read(file); }

}  // namespace lintel::image
