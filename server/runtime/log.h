#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

// One JSON object a line, on standard error. Never give it an image, a template, a person's id or
// name, or the message of an error that a caller caused, which may quote them.
namespace lintel {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

// Also takes over the logs of gRPC and Protobuf.
void StartLogging(LogLevel least);

void Log(LogLevel level, std::string_view message,
         std::initializer_list<std::pair<std::string_view, std::string>> fields = {});

}  // namespace lintel
