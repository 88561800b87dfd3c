#include "server/console/files.h"

#include <array>

// The assembler copies a file in, which costs the compiler nothing however large it is.
#define LINTEL_EMBED(name, file)     \
  asm(".pushsection .rodata\n" #name \
      "_begin:\n"                    \
      ".incbin \"" file "\"\n" #name \
      "_end:\n"                      \
      ".popsection");                \
  extern "C" __attribute__((visibility("hidden"))) const char name##_begin[], name##_end[]

LINTEL_EMBED(lintel_console_page, LINTEL_CONSOLE_SOURCE "/index.html");
LINTEL_EMBED(lintel_console_icon, LINTEL_CONSOLE_SOURCE "/icon.svg");
LINTEL_EMBED(lintel_console_script, LINTEL_CONSOLE_BUNDLE "/console.js");
LINTEL_EMBED(lintel_console_styles, LINTEL_CONSOLE_BUNDLE "/console.css");

namespace lintel {

std::span<const ConsoleFile> ConsoleFiles() {
  static const std::array<ConsoleFile, 4> files = {{
      {"/", "text/html; charset=utf-8", {lintel_console_page_begin, lintel_console_page_end}},
      {"/icon.svg", "image/svg+xml", {lintel_console_icon_begin, lintel_console_icon_end}},
      {"/console.js",
       "text/javascript; charset=utf-8",
       {lintel_console_script_begin, lintel_console_script_end}},
      {"/console.css",
       "text/css; charset=utf-8",
       {lintel_console_styles_begin, lintel_console_styles_end}},
  }};
  return files;
}

}  // namespace lintel
