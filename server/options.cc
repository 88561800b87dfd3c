#include "server/options.h"

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <opencv2/core/utility.hpp>

#include <algorithm>
#include <fstream>

namespace lintel {
namespace {

// About half a second of work.
constexpr int kQueuedJobsPerWorker = 32;

// OpenCV follows the affinity mask and cgroup v1. It misses v2, where `docker --cpus` now lands.
int UsableCores() {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  const int cores = cv::getNumberOfCPUs();
  return period > 0 ? std::min(cores, static_cast<int>((quota + period - 1) / period)) : cores;
}

void AddFlags(CLI::App& app, ServerOptions& options) {
  app.add_option("--listen", options.listen, "The gRPC address. Any but loopback speaks TLS.")
      ->capture_default_str();
  app.add_option("--metrics-listen", options.metrics_listen,
                 "The address of /metrics. Any but loopback speaks TLS.")
      ->capture_default_str();
  app.add_option("--http-listen", options.http_listen,
                 "The address of the console and of the API as JSON, such as 127.0.0.1:8480. Any "
                 "but loopback speaks TLS. Default: none.");
  app.add_option("--http-name", options.http_names,
                 "A host name by which HTTP is reached and that no certificate of this server "
                 "has, as behind a proxy. Repeat it, or use commas.")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--data-dir", options.data_dir, "The folder of the store and admin.token.")
      ->capture_default_str();
  app.add_option("--store", options.store,
                 "A postgresql:// URL that replicas share. Default: SQLite in the data folder.");
  app.add_option("--max-staleness-seconds", options.max_staleness_seconds,
                 "How long a replica goes on answering without hearing from PostgreSQL.")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
  app.add_option("--key-file", options.key_file,
                 "The master keys, best kept outside the data folder. Default: master.key in it.");
  app.add_option("--models-dir", options.models_dir, "The models' manifests and weights.")
      ->capture_default_str();
  app.add_option("--workers", options.workers, "Threads for images. Default: one a usable core.")
      ->check(CLI::Range(1, 256));
  app.add_option("--queue-size", options.queue_size,
                 "How many door calls, and how many enrolments, may wait. Default: 32 a worker.")
      ->check(CLI::Range(1, 65536));
  app.add_option("--audit-retention-days", options.audit_retention_days,
                 "How long the audit log keeps an event.")
      ->check(CLI::Range(1, 36500))
      ->capture_default_str();
  static const std::map<std::string, LogLevel> levels = {{"debug", LogLevel::kDebug},
                                                         {"info", LogLevel::kInfo},
                                                         {"warning", LogLevel::kWarning},
                                                         {"error", LogLevel::kError}};
  app.add_option_function<std::string>(
         "--log-level", [&](const std::string& name) { options.log_level = levels.at(name); },
         "Default: info. Debug logs every call.")
      ->check(CLI::IsMember(levels));

  auto* names = app.add_option("--tls-name", options.tls_names,
                               "A host name or address for the certificate that the server makes. "
                               "Repeat it, or use commas. Default: this machine's host name.")
                    ->delimiter(',')
                    ->allow_extra_args(false);
  auto* cert =
      app.add_option("--tls-cert", options.tls_cert,
                     "Your own certificate and its chain, in PEM. Reloaded as it changes.");
  auto* key = app.add_option("--tls-key", options.tls_key, "Its private key, in PEM.");
  auto* client_ca = app.add_option("--tls-client-ca", options.tls_client_ca,
                                   "Require client certificates from this CA, in PEM.");
  cert->needs(key)->excludes(names);
  key->needs(cert);
  app.add_flag("--plaintext", options.plaintext,
               "No TLS on any address: only behind a service mesh that encrypts.")
      ->excludes(names, cert, client_ca);
}

}  // namespace

std::variant<ServerOptions, int> ParseOptions(int argc, char** argv) {
  ServerOptions options;
  options.models_dir = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                       "share/lintel/models";
  CLI::App app("Lintel tells a door who is in front of it. With no command, it serves.",
               "lintel-server");
  AddFlags(app, options);
  for (CLI::Option* flag : app.get_options()) {
    if (flag == app.get_help_ptr()) continue;
    flag->envname("LINTEL_" + absl::AsciiStrToUpper(
                                  absl::StrReplaceAll(flag->get_single_name(), {{"-", "_"}})));
  }
  app.set_version_flag("--version", LINTEL_VERSION);
  app.fallthrough();
  app.require_subcommand(0, 1);
  app.add_subcommand("restore", "Fill an empty data folder from a backup, and exit.")
      ->callback([&] { options.command = Command::kRestore; })
      ->add_option("backup", options.backup_file, "A file from `lintel backup`.")
      ->required();
  app.add_subcommand("reset-admin-token",
                     "Replace a lost admin.token, and exit. The server may be running.")
      ->callback([&] { options.command = Command::kResetAdminToken; });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (options.workers == 0) options.workers = UsableCores();
  if (options.queue_size == 0) options.queue_size = kQueuedJobsPerWorker * options.workers;
  return options;
}

}  // namespace lintel
