#pragma once

#include <google/protobuf/io/zero_copy_stream.h>

#include <functional>
#include <string_view>

#include "core/image/image_source.h"
#include "server/api/transport.h"

// The limits on a request's bytes, which are the same for every transport.
namespace lintel {

using ByteStream = google::protobuf::io::ZeroCopyInputStream;

// The largest request, uncompressed and in Protobuf's binary form.
constexpr int kMaxMessageBytes = kMaxImageBytes + (1 << 20);
// An error's message is cut to this. Once percent-encoded, a longer one could exceed a gRPC
// client's limit on metadata.
constexpr size_t kMaxErrorBytes = 2000;

absl::Status RequestTooLarge(size_t max_bytes);
absl::Status TooMuchText(size_t max_text_bytes);

// Decompresses gzip or deflate into `take`, a piece at a time, and stops at its first error.
absl::Status Decompress(ByteStream& compressed,
                        const std::function<absl::Status(std::string_view)>& take);

// Refuses a request of `size` bytes that has more than `max_text_bytes` beside its images. It
// builds no message, so call it before ParseBinary.
absl::Status CheckTextFits(ByteStream& bytes, size_t size, const Message& request,
                           size_t max_text_bytes);
absl::Status ParseBinary(ByteStream& bytes, Message& request);
// CheckTextFits and then ParseBinary, for bytes that are in one piece.
absl::Status ParseBinary(std::string_view bytes, Message& request, size_t max_text_bytes);

}  // namespace lintel
