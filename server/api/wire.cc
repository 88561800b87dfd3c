#include "server/api/wire.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <zlib.h>

#include "core/base/error.h"

namespace lintel {
namespace {

// The limit on a request's top-level fields, where each item of a list counts. An empty item costs
// two bytes on the wire, and a hundred times that in memory.
constexpr int kMaxFields = 200'000;
// The limit on list items at any depth: twenty labels, cards and photos for each person of a full
// import.
constexpr size_t kMaxItems = 2'100'000;

// Protobuf's wire types.
enum WireType : uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

bool SkipValue(google::protobuf::io::CodedInputStream& in, uint32_t wire_type) {
  uint64_t value = 0;
  int size = 0;
  if (wire_type == kVarint) return in.ReadVarint64(&value);
  if (wire_type == kDelimited) return in.ReadVarintSizeAsInt(&size) && in.Skip(size);
  return (wire_type == kFixed64 && in.Skip(8)) || (wire_type == kFixed32 && in.Skip(4));
}

// Skips one field, and counts the items of every list within it. An unknown field counts as an
// item, since Protobuf keeps those in a list too.
bool SkipField(google::protobuf::io::CodedInputStream& in,
               const google::protobuf::FieldDescriptor* field, uint32_t wire_type, size_t& items) {
  if (field == nullptr || field->is_repeated()) ++items;
  const google::protobuf::Descriptor* type = field != nullptr ? field->message_type() : nullptr;
  if (type == nullptr || wire_type != kDelimited) return SkipValue(in, wire_type);
  const auto outer = in.ReadLengthAndPushLimit();
  while (const uint32_t tag = in.ReadTag()) {
    if (!SkipField(in, type->FindFieldByNumber(static_cast<int>(tag >> 3)), tag & 7, items))
      return false;
  }
  in.PopLimit(outer);
  return true;
}

absl::Status Unparsable(const Message& request) {
  return InvalidArgument("MALFORMED_REQUEST",
                         fmt::format("The bytes are not a {}. Check that all text is UTF-8, and "
                                     "that the client was built from this server's protos.",
                                     request.GetTypeName()));
}

absl::Status TooMany(size_t limit, std::string_view what) {
  return InvalidArgument("MALFORMED_REQUEST",
                         fmt::format("A request may have {} {}. Send fewer.", limit, what));
}

}  // namespace

absl::Status RequestTooLarge(size_t max_bytes) {
  return ResourceExhausted(
      "REQUEST_TOO_LARGE",
      fmt::format("Uncompressed, this request may have {} KiB. Send less.", max_bytes >> 10));
}

absl::Status TooMuchText(size_t max_text_bytes) {
  return InvalidArgument("MALFORMED_REQUEST",
                         fmt::format("Apart from its images, this request may have {} KiB. "
                                     "Send fewer or shorter fields.",
                                     max_text_bytes >> 10));
}

// Protobuf's GzipInputStream would take a stream that is cut short for a whole one.
absl::Status Decompress(ByteStream& compressed,
                        const std::function<absl::Status(std::string_view)>& take) {
  constexpr int kGzipOrDeflate = MAX_WBITS + 32;
  z_stream stream{};
  int result = inflateInit2(&stream, kGzipOrDeflate);
  const absl::Cleanup release = [&] { inflateEnd(&stream); };
  std::string piece(size_t{64} << 10, '\0');
  const void* input = nullptr;
  while (result == Z_OK) {
    for (int size = 0; stream.avail_in == 0 && compressed.Next(&input, &size);) {
      stream.next_in = static_cast<Bytef*>(const_cast<void*>(input));
      stream.avail_in = size;
    }
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    result = inflate(&stream, Z_NO_FLUSH);
    RETURN_IF_ERROR(take(std::string_view(piece).substr(0, piece.size() - stream.avail_out)));
  }
  if (result == Z_STREAM_END && stream.total_in == static_cast<uLong>(compressed.ByteCount())) {
    return absl::OkStatus();
  }
  return InvalidArgument("MALFORMED_REQUEST",
                         "The request cannot be decompressed. Send it uncompressed.");
}

// A request's top-level `bytes` fields count as its images.
absl::Status CheckTextFits(ByteStream& bytes, size_t size, const Message& request,
                           size_t max_text_bytes) {
  google::protobuf::io::CodedInputStream in(&bytes);
  size_t image_bytes = 0;
  int fields = 0;
  size_t items = 0;
  while (const uint32_t tag = in.ReadTag()) {
    const auto* field = request.GetDescriptor()->FindFieldByNumber(static_cast<int>(tag >> 3));
    const int start = in.CurrentPosition();
    if (!SkipField(in, field, tag & 7, items)) return Unparsable(request);
    if (field != nullptr && field->type() == field->TYPE_BYTES && (tag & 7) == kDelimited) {
      image_bytes += in.CurrentPosition() - start;
    }
    if (++fields > kMaxFields) return TooMany(kMaxFields, "fields and list items at its top level");
    if (items > kMaxItems) return TooMany(kMaxItems, "items in all its lists together");
  }
  return size - image_bytes <= max_text_bytes ? absl::OkStatus() : TooMuchText(max_text_bytes);
}

absl::Status ParseBinary(ByteStream& bytes, Message& request) {
  if (request.ParseFromZeroCopyStream(&bytes)) return absl::OkStatus();
  return Unparsable(request);
}

absl::Status ParseBinary(std::string_view bytes, Message& request, size_t max_text_bytes) {
  google::protobuf::io::ArrayInputStream walked(bytes.data(), static_cast<int>(bytes.size()));
  RETURN_IF_ERROR(CheckTextFits(walked, bytes.size(), request, max_text_bytes));
  google::protobuf::io::ArrayInputStream parsed(bytes.data(), static_cast<int>(bytes.size()));
  return ParseBinary(parsed, request);
}

}  // namespace lintel
