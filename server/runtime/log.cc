#include "server/runtime/log.h"

#include <fmt/core.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <nlohmann/json.hpp>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace lintel {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

std::string Quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void StartLogging(LogLevel least) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("lintel"));
  spdlog::set_level(ToSpdlog(least));
  spdlog::set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                      spdlog::pattern_time_type::utc);
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Log(entry->severity == GPR_LOG_SEVERITY_ERROR ? LogLevel::kWarning : LogLevel::kDebug,
        entry->message, {{"library", "grpc"}});
  });
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel level, const char*, int, const std::string& message) {
        Log(level == google::protobuf::LOGLEVEL_FATAL ? LogLevel::kError : LogLevel::kDebug,
            message, {{"library", "protobuf"}});
      });
}

void Log(LogLevel level, std::string_view message,
         std::initializer_list<std::pair<std::string_view, std::string>> fields) {
  if (!spdlog::should_log(ToSpdlog(level))) return;
  std::string line = "\"message\":" + Quoted(message);
  for (const auto& [name, value] : fields)
    line += fmt::format(",{}:{}", Quoted(name), Quoted(value));
  spdlog::log(ToSpdlog(level), "{}", line);
}

}  // namespace lintel
