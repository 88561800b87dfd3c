#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include "core/store/backup.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

namespace lintel::rpc {

absl::Status Backup(RequestCall& call, const v1::BackupRequest& /*request*/) {
  Engine& engine = call.engine();
  RETURN_IF_ERROR(engine.keys().CheckInFile(engine.state()->head.key_id));
  ASSIGN_OR_RETURN(const BackupFiles files, engine.FilesToBackUp());
  // The event is queued and not committed, since a backup must work on a full disk too.
  engine.Audit({.id = NewEventId(),
                .time = engine.Now(),
                .action = Action::kBackup,
                .token = call.token()->number,
                .revision = engine.state()->head.revision});
  engine.FlushAudit().IgnoreError();
  ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, engine.Connect());
  const auto send = [&](std::string_view bytes) {
    constexpr size_t kMessageBytes = size_t{1} << 20;
    for (size_t sent = 0; sent < bytes.size(); sent += kMessageBytes) {
      v1::BackupResponse piece;
      piece.set_data(std::string(bytes.substr(sent, kMessageBytes)));
      RETURN_IF_ERROR(call.Send(piece));
    }
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const BackupInfo info,
                   WriteBackup(*database, engine.keys(), engine.Now(), files, send));
  v1::BackupResponse last;
  last.set_key_id(info.key_id);
  last.set_revision(info.revision);
  return call.Send(last);
}

Result<v1::ConfirmRestoreResponse> ConfirmRestore(RequestCall& call,
                                                  const v1::ConfirmRestoreRequest& request) {
  const auto confirm = [](Edit& edit) {
    if (!edit.state.head.unconfirmed_backup_time) {
      return FailedPrecondition(
          "NOTHING_TO_CONFIRM",
          "No restore awaits confirmation. The server admits people already.");
    }
    edit.store.ConfirmRestore();
    return edit.Audit(Action::kConfirmRestore);
  };
  return WithRevision<v1::ConfirmRestoreResponse>(
      RevisionOf(call.engine().Write(call.CallerOf(request), confirm)));
}

Result<v1::ConfirmClockResponse> ConfirmClock(RequestCall& call,
                                              const v1::ConfirmClockRequest& request) {
  ASSIGN_OR_RETURN(const Receipt receipt, call.engine().ConfirmClock(call.CallerOf(request)));
  v1::ConfirmClockResponse response;
  response.set_revision(receipt.revision);
  *response.mutable_time() = ToProto(FromMicros(receipt.Value(0)));
  return response;
}

Result<v1::RotateKeyResponse> RotateKey(RequestCall& call, const v1::RotateKeyRequest& request) {
  const auto rotate = [](Edit& edit) {
    RETURN_IF_ERROR(edit.store.RotateKey());
    return edit.Audit(Action::kRotateKey);
  };
  ASSIGN_OR_RETURN(v1::RotateKeyResponse response,
                   WithRevision<v1::RotateKeyResponse>(
                       RevisionOf(call.engine().Erase(call.CallerOf(request), rotate))));
  response.set_key_id(call.engine().state()->head.key_id);
  return response;
}

Result<v1::GetServerInfoResponse> GetServerInfo(RequestCall& call,
                                                const v1::GetServerInfoRequest& /*request*/) {
  const Head head = call.engine().state()->head;
  const ModelLibrary& models = call.engine().models();
  v1::GetServerInfoResponse response;
  response.set_version(LINTEL_VERSION);
  response.set_revision(head.revision);
  response.set_workers(static_cast<int>(call.runtime().workers.threads()));
  for (const std::string& embedder : models.Embedders()) response.add_embedders(embedder);
  for (const std::string& problem : models.Problems()) response.add_problems(problem);
  response.set_key_id(head.key_id);
  if (head.unconfirmed_backup_time) {
    *response.mutable_unconfirmed_backup_time() = ToProto(*head.unconfirmed_backup_time);
  }
  const ClockReading clock = call.engine().ReadClock();
  for (const absl::Status& check : {clock.CheckTrusted(), call.engine().keys().LastCheck()}) {
    if (!check.ok()) response.add_problems(std::string(check.message()));
  }
  response.set_clock_suspect(clock.suspect);
  *response.mutable_vouched_time() = ToProto(clock.vouched);
  const Time now = clock.now();
  const absl::TimeZone& zone = call.runtime().zone;
  response.set_time_zone(call.runtime().zone_name);
  const absl::CivilDay today = absl::ToCivilDay(absl::FromUnixMicros(ToMicros(now)), zone);
  const auto start_of = [&](absl::CivilDay day) {
    return ToProto(FromMicros(absl::ToUnixMicros(absl::FromCivil(day, zone))));
  };
  *response.mutable_time() = ToProto(now);
  *response.mutable_day_start_time() = start_of(today);
  *response.mutable_day_end_time() = start_of(today + 1);
  return response;
}

}  // namespace lintel::rpc
