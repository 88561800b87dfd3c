// The console's page, script and styles, which are compiled into the server.
#pragma once

#include <span>
#include <string_view>

namespace lintel {

struct ConsoleFile {
  std::string_view path, content_type, bytes;
};

// The path "/" is the page. It routes by the URL's hash, so it needs no other address.
std::span<const ConsoleFile> ConsoleFiles();

}  // namespace lintel
