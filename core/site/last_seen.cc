#include "core/site/last_seen.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "core/base/bytes.h"
#include "core/base/files.h"

namespace lintel {

absl::StatusOr<HistoryPoint> HistoryPoint::Of(Transaction& store) {
  ASSIGN_OR_RETURN(const Key id, store.SecretHash({"store id"}));
  ASSIGN_OR_RETURN(const std::vector<AuditEvent> newest, store.Events({.limit = 1}));
  return HistoryPoint{.store_id = ByteReader(AsBytes(id)).Int(),
                      .revision = store.head().revision,
                      .event_sequence = newest.empty() ? 0 : newest[0].sequence,
                      .event_id = newest.empty() ? 0 : newest[0].id,
                      .restore_time = store.head().restore_time};
}

absl::StatusOr<bool> HistoryPoint::IsIn(Transaction& store) const {
  if (store.head().revision < revision || store.head().last_event < event_sequence) return false;
  ASSIGN_OR_RETURN(const std::vector<AuditEvent> found,
                   store.Events({.after = event_sequence - 1, .limit = 1}));
  const bool pruned = found.empty() || found[0].sequence != event_sequence;
  return pruned || found[0].id == event_id;
}

LastSeen::LastSeen(std::filesystem::path file) : file_(std::move(file)) {
  const std::string bytes = ReadSmallFile(file_).value_or("");
  ByteReader in(bytes);
  const HistoryPoint stored{in.Int(), in.Int(), in.Int(), in.Int(), FromMicros(in.Int())};
  if (in.ok()) point_ = stored;
}

LastSeen::~LastSeen() {
  if (descriptor_ >= 0) close(descriptor_);
}

HistoryPoint LastSeen::Get() const {
  const std::scoped_lock lock(mutex_);
  return point_;
}

void LastSeen::Advance(const HistoryPoint& point) {
  const std::scoped_lock lock(mutex_);
  if (point.revision <= point_.revision) return;
  point_ = point;
  if (file_.empty()) return;
  ByteWriter out;
  for (const int64_t field : {point.store_id, point.revision, point.event_sequence, point.event_id,
                              ToMicros(point.restore_time)}) {
    out.Int(field);
  }
  const std::string bytes = out.Take();
  // Written in place and not flushed, because every write waits for this. After an error or a power
  // cut the file holds an older point, which is still valid.
  if (descriptor_ < 0) descriptor_ = open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  std::ignore = pwrite(descriptor_, bytes.data(), bytes.size(), 0);
}

void LastSeen::Forget() {
  const std::scoped_lock lock(mutex_);
  point_ = {};
}

}  // namespace lintel
