#include "core/store/backup.h"

#include <fmt/core.h>
#include <sodium.h>

#include <array>

#include "core/base/bytes.h"
#include "core/store/audit_hours.h"
#include "core/store/schema.h"

namespace lintel {
namespace {

constexpr std::string_view kMagic = "LINTELBK";
constexpr size_t kKeyIdSize = 16;
constexpr size_t kPreambleSize = kMagic.size() + 3 * sizeof(int64_t) + kKeyIdSize;
constexpr size_t kFrameSize = size_t{256} << 10;
// The largest record, 256 LBP templates, is under 16 MiB.
constexpr size_t kMaxFrameSize = size_t{32} << 20;
constexpr size_t kTagSize = crypto_secretstream_xchacha20poly1305_ABYTES;
constexpr size_t kStreamHeaderSize = crypto_secretstream_xchacha20poly1305_HEADERBYTES;

// Frames refer to these by position.
constexpr std::array kBackedUpTables = {kHeadTable, kKeysTable, kRecordsTable, kAuditTable};
constexpr std::array kBackedUpInFormat1 = {kFormat1HeadTable, kKeysTable, kRecordsTable,
                                           kFormat1AuditTable};

Key StreamKey(const Key& master) { return KeyedHash(master, {"backup"}); }

absl::Status BackupDamaged(std::string_view fault) {
  return DataLoss("BACKUP_DAMAGED",
                  fmt::format("The backup {}. Nothing was restored. Use another copy.", fault));
}

void WriteValue(ByteWriter& out, const Value& value) {
  out.Int(static_cast<int64_t>(value.index()));
  if (const auto* integer = std::get_if<int64_t>(&value)) out.Int(*integer);
  if (const auto* real = std::get_if<double>(&value)) out.Real(*real);
  if (const auto* bytes = std::get_if<std::string_view>(&value)) out.Bytes(*bytes);
}

Value ReadValue(ByteReader& in) {
  switch (in.InRange(0, 3)) {
    case 1:
      return in.Int();
    case 2:
      return in.Real();
    case 3:
      return in.Bytes();
    default:
      return {};
  }
}

absl::StatusOr<std::string> ReadExactly(std::istream& in, size_t size) {
  std::string bytes(size, '\0');
  if (!in.read(bytes.data(), static_cast<std::streamsize>(size))) {
    return BackupDamaged("is cut short");
  }
  return bytes;
}

absl::StatusOr<BackupInfo> ParsePreamble(std::string_view preamble) {
  if (!preamble.starts_with(kMagic)) return BackupDamaged("is not a file from `lintel backup`");
  ByteReader in(preamble.substr(kMagic.size()));
  const int64_t format = in.Int();
  if (format < 1) return BackupDamaged("is damaged");
  if (format > kStoreFormat) {
    return FailedPrecondition(
        "BACKUP_TOO_NEW",
        fmt::format("The backup has format {}, and this release reads up to {}. Restore it with "
                    "the release that wrote it, or a later one.",
                    format, kStoreFormat));
  }
  BackupInfo info{.format = format, .time = FromMicros(in.Int()), .revision = in.Int()};
  info.key_id = preamble.substr(kPreambleSize - kKeyIdSize);
  if (!FromHex(info.key_id)) return BackupDamaged("is damaged");
  return info;
}

absl::Status RestoreFrames(std::istream& backup, const Key& master, std::string_view preamble,
                           BackupInfo& info, Database& database) {
  ASSIGN_OR_RETURN(const std::string header, ReadExactly(backup, kStreamHeaderSize));
  crypto_secretstream_xchacha20poly1305_state stream;
  crypto_secretstream_xchacha20poly1305_init_pull(&stream, Unsigned(header),
                                                  StreamKey(master).data());
  for (unsigned char tag = 0; tag != crypto_secretstream_xchacha20poly1305_TAG_FINAL;) {
    ASSIGN_OR_RETURN(const std::string length, ReadExactly(backup, sizeof(uint32_t)));
    uint32_t size = 0;
    std::memcpy(&size, length.data(), sizeof size);
    if (size < kTagSize || size > kMaxFrameSize) return BackupDamaged("is damaged");
    ASSIGN_OR_RETURN(const std::string sealed, ReadExactly(backup, size));
    std::string frame(size - kTagSize, '\0');
    if (crypto_secretstream_xchacha20poly1305_pull(&stream, Writable(frame), nullptr, &tag,
                                                   Unsigned(sealed), size, Unsigned(preamble),
                                                   preamble.size()) != 0) {
      return BackupDamaged("is damaged");
    }
    RETURN_IF_ERROR(RestoreRows(frame, info, database));
  }
  if (backup.peek() != std::istream::traits_type::eof()) {
    return BackupDamaged("has other bytes after its end");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BackupInfo> WriteBackup(Database& database, KeyRing& keys, Time now,
                                       const BackupFiles& files,
                                       const std::function<absl::Status(std::string_view)>& sink) {
  BackupInfo info;
  RETURN_IF_ERROR(database.InTransaction(Database::Access::kRead, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const Head head, ReadHead(database));
    RETURN_IF_ERROR(keys.CheckInFile(head.key_id));
    ASSIGN_OR_RETURN(const Key master, keys.Find(head.key_id, "The store"));
    info = {kStoreFormat, now, head.revision, head.key_id};

    ByteWriter out;
    for (const int64_t field : {kStoreFormat, ToMicros(now), head.revision}) out.Int(field);
    const std::string preamble = std::string(kMagic) + out.Take() + head.key_id;
    crypto_secretstream_xchacha20poly1305_state stream;
    std::string header(kStreamHeaderSize, '\0');
    crypto_secretstream_xchacha20poly1305_init_push(&stream, Writable(header),
                                                    StreamKey(master).data());
    RETURN_IF_ERROR(sink(preamble + header));

    const auto send_frame = [&](unsigned char tag) {
      const std::string frame = out.Take();
      std::string sealed(frame.size() + kTagSize, '\0');
      crypto_secretstream_xchacha20poly1305_push(&stream, Writable(sealed), nullptr,
                                                 Unsigned(frame), frame.size(), Unsigned(preamble),
                                                 preamble.size(), tag);
      out.Bytes(sealed);
      return sink(out.Take());
    };
    for (size_t table = 0; table < kBackedUpTables.size(); ++table) {
      RETURN_IF_ERROR(
          database.Query(fmt::format("SELECT * FROM {} ORDER BY 1", kBackedUpTables[table].name),
                         {}, [&](Row row) {
                           out.Int(static_cast<int64_t>(table));
                           for (const Value& value : row) WriteValue(out, value);
                           return out.size() < kFrameSize ? absl::OkStatus() : send_frame(0);
                         }));
    }
    for (const auto& [name, contents] : files) {
      out.Int(std::ssize(kBackedUpTables));
      out.Bytes(name);
      out.Bytes(contents);
    }
    return send_frame(crypto_secretstream_xchacha20poly1305_TAG_FINAL);
  }));
  return info;
}

absl::Status RestoreRows(std::string_view frame, BackupInfo& backup, Database& database) {
  const auto& tables = backup.format == 1 ? kBackedUpInFormat1 : kBackedUpTables;
  for (ByteReader in(frame); !in.AtEnd();) {
    const auto position = in.InRange<size_t>(0, tables.size());
    std::vector<Value> row(position < tables.size() ? tables[position].columns : 0);
    for (Value& value : row) value = ReadValue(in);
    if (row.empty()) {
      const std::string name(in.Bytes());
      backup.files[name] = in.Bytes();
    }
    if (!in.ok()) return BackupDamaged("holds a row that cannot be read");
    if (!row.empty()) RETURN_IF_ERROR(database.Run(InsertInto(tables[position]), row));
  }
  return absl::OkStatus();
}

absl::StatusOr<BackupInfo> RestoreBackup(std::istream& backup, KeyRing& keys, Database& database) {
  ASSIGN_OR_RETURN(const std::string preamble, ReadExactly(backup, kPreambleSize));
  ASSIGN_OR_RETURN(BackupInfo info, ParsePreamble(preamble));
  ASSIGN_OR_RETURN(const Key master, keys.Find(info.key_id, "The backup"));
  RETURN_IF_ERROR(CreateTables(database, info.format));
  RETURN_IF_ERROR(RestoreFrames(backup, master, preamble, info, database));
  // Format 1 has no audit_hours. Its migration makes and fills that table.
  if (info.format >= 2) RETURN_IF_ERROR(CountAllEvents(database));
  return info;
}

absl::Status MarkAsRestored(const BackupInfo& backup, Time now, Database& database) {
  ASSIGN_OR_RETURN(Head head, ReadHead(database));
  RETURN_IF_ERROR(MarkAsRestored(backup.time, now, database, head));
  RETURN_IF_ERROR(CountEvents(database, head.last_event - 1, head.last_event));
  return WriteHead(database, head);
}

absl::Status MarkAsRestored(Time state_time, Time now, Database& database, Head& head) {
  // If the backed-up store was itself an unconfirmed restore, the earlier backup's time still
  // applies.
  head.unconfirmed_backup_time = head.unconfirmed_backup_time.value_or(state_time);
  head.last_restored_number = head.last_number;
  head.restore_time = std::max(now, head.restore_time + Duration(1));
  // A clock that is behind must not make the event due for pruning.
  const Time time = std::max(now, state_time);
  return AppendAudit(
      database, head,
      {.id = NewEventId(), .time = time, .action = Action::kRestore, .revision = head.revision});
}

}  // namespace lintel
