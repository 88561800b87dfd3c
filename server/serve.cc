#include "server/serve.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <csignal>

#include "core/engine/data_folder.h"
#include "core/engine/galleries.h"
#include "core/engine/people.h"
#include "core/engine/tokens.h"
#include "server/chores.h"
#include "server/listeners.h"

namespace lintel {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

std::filesystem::path KeyFile(const ServerOptions& options, const DataFolder& folder) {
  return options.key_file.empty() ? folder.key_file() : std::filesystem::path(options.key_file);
}

absl::StatusOr<std::unique_ptr<Engine>> OpenEngine(const ServerOptions& options,
                                                   const DataFolder& folder, KeyRing& keys,
                                                   const ModelLibrary& models) {
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, folder.OpenStore());
  return Engine::Open(std::move(database), keys, models,
                      {.audit_retention = std::chrono::days(options.audit_retention_days)});
}

void LogWhatIsAmiss(const Engine& engine) {
  for (const std::string& problem : engine.models().Problems()) Log(LogLevel::kWarning, problem);
  const std::shared_ptr<const State> state = engine.state();
  state->galleries.ForEach([](const auto& gallery) {
    if (gallery->equipment.ok()) return;
    Log(LogLevel::kWarning, std::string(gallery->equipment.status().message()),
        {{"gallery", gallery->record.id}});
  });
  if (const absl::Status status = state->CheckConfirmed(); !status.ok()) {
    Log(LogLevel::kWarning, std::string(status.message()));
  }
}

std::vector<Chore> ServerChores(Runtime& runtime, const Listeners& listeners) {
  Engine& engine = runtime.engine;
  const auto catch_up = [&] {
    RETURN_IF_ERROR(engine.CatchUp());
    runtime.streams.EndRevoked(*engine.state());
    return absl::OkStatus();
  };
  return {{"catch_up", 250ms, catch_up},
          {"write_audit", 200ms, [&] { return engine.FlushAudit(); }},
          {"finish_erasure", 10s, [&] { return engine.FinishErasure(); }},
          {"erase_expired", 2s, [&] { return EraseExpiredPeople(engine); }},
          {"prune", 600s, [&] { return engine.Prune(); }},
          {"certificate", 10s, [&] { return listeners.TendCertificate(runtime.metrics); }}};
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  // Blocked before any thread starts, so that they reach only sigwait.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  DataFolder folder(options.data_dir);
  RETURN_IF_ERROR(folder.Claim());
  ASSIGN_OR_RETURN(const auto listeners, Listeners::Prepare(options, folder.tls_folder()));
  KeyRing keys(KeyFile(options, folder));
  RETURN_IF_ERROR(folder.CreateStoreIfAbsent(keys));
  const ModelLibrary models(options.models_dir);
  ASSIGN_OR_RETURN(const auto engine, OpenEngine(options, folder, keys, models));
  RETURN_IF_ERROR(EnsureDefaultGallery(*engine));
  if (!HasWorkingAdmin(*engine->state())) {
    RETURN_IF_ERROR(ResetAdminToken(*engine, folder.admin_token_file()));
    Log(LogLevel::kInfo, "Made the admin token.", {{"file", folder.admin_token_file()}});
  }
  LogWhatIsAmiss(*engine);
  {
    Runtime runtime(*engine, options.workers, options.queue_size);
    const absl::Cleanup close = [&] { listeners->Close(runtime); };
    const std::jthread chores = StartChores(ServerChores(runtime, *listeners), runtime.metrics);
    RETURN_IF_ERROR(listeners->Open(runtime));
    int signal = 0;
    sigwait(&stop_signals, &signal);
    Log(LogLevel::kInfo, "Stopping.");
  }
  RETURN_IF_ERROR(engine->FlushAudit());
  return engine->Settle();
}

absl::Status Restore(const ServerOptions& options) {
  DataFolder folder(options.data_dir);
  RETURN_IF_ERROR(folder.Claim());
  KeyRing keys(KeyFile(options, folder));
  ASSIGN_OR_RETURN(const BackupInfo info, folder.Restore(options.backup_file, keys));
  fmt::print(
      "Restored the backup of {} (revision {}).\n"
      "Start the server, which writes a new {}. It admits nobody until you have deleted the people "
      "and revoked the tokens that have gone since then, and run `lintel confirm-restore`.\n",
      FormatTime(info.time), info.revision, folder.admin_token_file().string());
  return absl::OkStatus();
}

absl::Status ResetAdminToken(const ServerOptions& options) {
  const DataFolder folder(options.data_dir);
  KeyRing keys(KeyFile(options, folder));
  const ModelLibrary models(options.models_dir);
  ASSIGN_OR_RETURN(const auto engine, OpenEngine(options, folder, keys, models));
  RETURN_IF_ERROR(ResetAdminToken(*engine, folder.admin_token_file()));
  fmt::print("Wrote a new token to {}. The old token \"admin\" is revoked.\n",
             folder.admin_token_file().string());
  return absl::OkStatus();
}

}  // namespace lintel
