#include "client/door/video/decoder.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

namespace lintel::door {
namespace {

constexpr int64_t kMaxPixels = 36'000'000;  // 8K.
constexpr std::array<Orientation, 4> kQuarterTurns = {{{},
                                                       {.transpose = true, .flip_x = true},
                                                       {.flip_x = true, .flip_y = true},
                                                       {.transpose = true, .flip_y = true}}};

// A display matrix shows the stored pixel (x, y) at (m[0] x + m[3] y, m[1] x + m[4] y).
Orientation FromDisplayMatrix(const uint8_t* bytes) {
  std::array<int32_t, 9> m{};
  std::memcpy(m.data(), bytes, sizeof m);
  if (std::fabs(m[0]) >= std::fabs(m[1])) return {.flip_x = m[0] < 0, .flip_y = m[4] < 0};
  return {.transpose = true, .flip_x = m[3] < 0, .flip_y = m[1] < 0};
}

// FFmpeg 6.1 moved both of these. Debian 12 has 5.1, and Debian 13 has 7.1.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
const uint8_t* DisplayMatrixOf(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const AVPacketSideData* matrix = av_packet_side_data_get(
      codec.coded_side_data, codec.nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return matrix != nullptr ? matrix->data : nullptr;
}

bool IsKeyFrame(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_KEY) != 0; }
#else
const uint8_t* DisplayMatrixOf(const AVStream& stream) {
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
}

bool IsKeyFrame(const AVFrame& frame) { return frame.key_frame != 0; }
#endif

double PixelAspect(AVRational ratio) { return ratio.num > 0 && ratio.den > 0 ? av_q2d(ratio) : 0; }

}  // namespace

absl::StatusOr<std::shared_ptr<Decoder>> Decoder::Open(const AVStream& stream,
                                                       const Source& source) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = avcodec_find_decoder(id);
  std::shared_ptr<Decoder> decoder(new Decoder);
  AVCodecContext* context = decoder->codec_ = avcodec_alloc_context3(codec);
  context->pkt_timebase = stream.time_base;
  context->max_pixels = kMaxPixels;
  context->thread_count = 1;  // Each further thread would hold a frame back.
  if (codec == nullptr || avcodec_parameters_to_context(context, stream.codecpar) < 0 ||
      avcodec_open2(context, codec, nullptr) < 0) {
    return absl::UnimplementedError(fmt::format(
        "Its video ({}) cannot be decoded. Choose H.264, H.265 or MJPEG, of at most 8K.",
        avcodec_get_name(id)));
  }
  decoder->packets_stand_alone_ = id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_RAWVIDEO;
  // When it joins in mid-stream, FFmpeg's H.265 decoder gives grey, smeared frames and flags no
  // error.
  decoder->awaiting_key_frame_ = id == AV_CODEC_ID_HEVC;
  decoder->container_pixel_aspect_ = PixelAspect(stream.sample_aspect_ratio);
  if (source.quarter_turns) {
    decoder->orientation_ = kQuarterTurns.at(*source.quarter_turns);
    decoder->orientation_is_fixed_ = true;
  } else if (const uint8_t* matrix = DisplayMatrixOf(stream)) {
    decoder->orientation_ = FromDisplayMatrix(matrix);
  }
  return decoder;
}

Decoder::~Decoder() { avcodec_free_context(&codec_); }

std::vector<Frame> Decoder::Decode(const Packet& packet) {
  // A damaged packet only loses its frames, so its error is ignored. Camera notices if no frames
  // come at all.
  avcodec_send_packet(codec_, packet.get());
  std::vector<Frame> frames;
  while (true) {
    const std::shared_ptr<AVFrame> pixels(av_frame_alloc(),
                                          [](AVFrame* done) { av_frame_free(&done); });
    if (avcodec_receive_frame(codec_, pixels.get()) < 0) return frames;
    if (IsKeyFrame(*pixels)) awaiting_key_frame_ = false;
    if (awaiting_key_frame_ || pixels->decode_error_flags != 0) continue;

    // H.264 and H.265 send the display matrix once, and it holds for later frames too.
    const AVFrameSideData* matrix =
        av_frame_get_side_data(pixels.get(), AV_FRAME_DATA_DISPLAYMATRIX);
    if (matrix != nullptr && !orientation_is_fixed_) orientation_ = FromDisplayMatrix(matrix->data);
    double aspect = container_pixel_aspect_;
    if (aspect == 0) aspect = PixelAspect(pixels->sample_aspect_ratio);
    frames.push_back({pixels, aspect == 0 ? 1 : aspect, orientation_});
  }
}

}  // namespace lintel::door
