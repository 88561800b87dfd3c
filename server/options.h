#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "server/runtime/log.h"

namespace lintel {

enum class Command { kServe, kRestore, kResetAdminToken };

struct ServerOptions {
  Command command = Command::kServe;
  std::string backup_file;  // For Command::kRestore.

  std::string listen = "127.0.0.1:50051";
  std::string metrics_listen = "127.0.0.1:9464";
  std::string http_listen;  // Empty for no HTTP port.
  std::vector<std::string> http_names;
  std::string data_dir = "data";
  std::string store;  // Empty for SQLite in the data folder.
  int max_staleness_seconds = 10;
  std::string key_file;  // Empty for the one in the data folder.
  std::string models_dir;
  int workers = 0;
  int queue_size = 0;
  int audit_retention_days = 90;
  LogLevel log_level = LogLevel::kInfo;

  std::vector<std::string> tls_names;
  std::string tls_cert, tls_key, tls_client_ca;
  bool plaintext = false;
};

// The options with every default filled in, or the exit code after help or an error was printed.
std::variant<ServerOptions, int> ParseOptions(int argc, char** argv);

}  // namespace lintel
