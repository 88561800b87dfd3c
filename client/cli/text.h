#pragma once

#include <string>
#include <string_view>

#include "core/sheet/text.h"

namespace lintel::cli {

// Escapes whatever could steer a terminal or forge a line: control characters, changes of
// direction and bytes that are not UTF-8.
std::string Printable(std::string_view text);

}  // namespace lintel::cli
