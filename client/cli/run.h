#pragma once

namespace lintel::cli {

// The `lintel` command. Returns its exit code.
int Run(int argc, char** argv);

}  // namespace lintel::cli
