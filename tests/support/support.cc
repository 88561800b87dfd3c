#include "tests/support/support.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace lintel::testing {

std::filesystem::path PhotoSet(const std::string& name) {
  const char* assets = secure_getenv("LINTEL_ASSETS");
  if (assets == nullptr || *assets == '\0') assets = "../shared";
  // An absolute LINTEL_ASSETS replaces the left side.
  return std::filesystem::path(LINTEL_SOURCE_DIR) / assets / "data" / name;
}

std::filesystem::path ModelsFolder() {
  return std::filesystem::path(LINTEL_BINARY_DIR) / "share/lintel/models";
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

TempFolder::TempFolder(const std::filesystem::path& parent) {
  std::string pattern = parent / "lintel-test-XXXXXX";
  LINTEL_CHECK(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lintel::testing
