#pragma once

#include <string>
#include <string_view>

namespace lintel {

// Makes untrusted text safe for a terminal or a log. Escapes control characters, line separators,
// bidirectional controls and bytes that are not UTF-8.
std::string Printable(std::string_view text);

}  // namespace lintel
