#include "server/serve.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <csignal>

#include "core/access/tokens.h"
#include "core/base/files.h"
#include "core/people/galleries.h"
#include "core/site/data_folder.h"
#include "server/listeners.h"
#include "server/server_chores.h"

namespace lintel {
namespace {

// Where a command finds the store and its key.
struct Storage {
  explicit Storage(const ServerOptions& options)
      : folder(options.data_dir, options.store),
        keys(options.key_file.empty() ? folder.key_file().string() : options.key_file,
             !options.store.empty()) {}

  DataFolder folder;
  KeyRing keys;
};

absl::StatusOr<std::unique_ptr<Engine>> OpenEngine(const ServerOptions& options, Storage& storage,
                                                   const ModelLibrary& models) {
  Engine::Options settings{.audit_retention = std::chrono::days(options.audit_retention_days)};
  settings.files_to_back_up = storage.folder.authority_files();
  // Only the server keeps this file: another command may be running beside it.
  if (options.command == Command::kServe) settings.last_seen_file = storage.folder.last_seen_file();
  if (!options.store.empty())
    settings.max_staleness = std::chrono::seconds(options.max_staleness_seconds);
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, storage.folder.OpenStore());
  return Engine::Open(std::move(database), storage.keys, models, settings);
}

void LogStartupProblems(const Engine& engine) {
  for (const std::string& problem : engine.models().Problems()) Log(LogLevel::kWarning, problem);
  const std::shared_ptr<const State> state = engine.state();
  state->galleries.ForEach([](const auto& gallery) {
    if (gallery->recognizer.ok()) return;
    Log(LogLevel::kWarning, std::string(gallery->recognizer.status().message()),
        {{"gallery", gallery->record.id}});
  });
  if (const absl::Status status = state->CheckConfirmed(); !status.ok()) {
    Log(LogLevel::kWarning, std::string(status.message()));
  }
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  // Blocked before any thread starts, so that they reach only sigwait.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  RETURN_IF_ERROR(LocalZone().status());
  Storage storage(options);
  auto& [folder, keys] = storage;
  RETURN_IF_ERROR(folder.Claim());
  ASSIGN_OR_RETURN(const auto listeners, Listeners::Prepare(options, folder.tls_folder()));
  RETURN_IF_ERROR(folder.CreateStoreIfAbsent(keys));
  ASSIGN_OR_RETURN(const int64_t format, folder.Migrate(keys));
  if (format != kStoreFormat) {
    Log(LogLevel::kInfo, "Migrated the store. Earlier releases can no longer open it.",
        {{"from_format", std::to_string(format)}, {"to_format", std::to_string(kStoreFormat)}});
  }
  const ModelLibrary models(options.models_dir);
  ASSIGN_OR_RETURN(const auto engine, OpenEngine(options, storage, models));
  RETURN_IF_ERROR(EnsureDefaultGallery(*engine));
  ASSIGN_OR_RETURN(const bool made_token, EnsureAdminToken(*engine, folder.admin_token_file()));
  if (made_token) {
    Log(LogLevel::kInfo, "Made the admin token.", {{"file", folder.admin_token_file()}});
  }
  LogStartupProblems(*engine);
  {
    Runtime runtime(*engine, options.workers, options.queue_size);
    const auto chores = StartServerChores(runtime, *listeners);
    const absl::Cleanup close = [&] { listeners->Close(runtime); };
    RETURN_IF_ERROR(listeners->Open(runtime));
    // Lets `systemctl start` return. Without systemd it does nothing.
    sd_notify(/*unset_environment=*/0, "READY=1");
    // Loads the other workers' copies of the networks. The ports are open first, since one copy is
    // enough to serve.
    if (const absl::Status status = models.Prepare(options.workers); !status.ok()) {
      Log(LogLevel::kWarning, std::string(status.message()));
    }
    int signal = 0;
    sigwait(&stop_signals, &signal);
    Log(LogLevel::kInfo, "Stopping.");
  }
  RETURN_IF_ERROR(engine->FlushAudit());
  return engine->PrepareToStop();
}

absl::Status Restore(const ServerOptions& options) {
  Storage storage(options);
  auto& [folder, keys] = storage;
  RETURN_IF_ERROR(folder.Claim());
  ASSIGN_OR_RETURN(const BackupInfo info, folder.Restore(options.backup_file, keys));
  fmt::print(
      "Restored the backup of {} (revision {}).\n"
      "Start the server, with the --tls-name that terminals use. It writes a new {}, and admits "
      "nobody until you have repeated the "
      "erasures, bars and revocations since then, by hand or with `lintel replay`, and run "
      "`lintel confirm-restore`.\n",
      FormatTime(info.time), info.revision, folder.admin_token_file().string());
  return absl::OkStatus();
}

absl::Status ResetAdminToken(const ServerOptions& options) {
  Storage storage(options);
  DataFolder& folder = storage.folder;
  // The store is migrated only if no server is running on it. A running one may be of an older
  // release, which could not read the new format.
  if (folder.Claim().ok()) RETURN_IF_ERROR(folder.Migrate(storage.keys).status());
  const ModelLibrary models(options.models_dir);
  ASSIGN_OR_RETURN(const auto engine, OpenEngine(options, storage, models));
  RETURN_IF_ERROR(ResetAdminToken(*engine, folder.admin_token_file()));
  fmt::print("Wrote a new token to {}. The old token \"admin\" is revoked.\n",
             folder.admin_token_file().string());
  return absl::OkStatus();
}

}  // namespace lintel
