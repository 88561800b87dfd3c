#include "tools/bench/inputs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

#include "core/base/files.h"

namespace lintel::bench {
namespace {

constexpr size_t kTemplateBytes = kWidth * sizeof(float);

std::filesystem::path BuildTree() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

std::filesystem::path ModelsFolder() { return BuildTree() / "share/lintel/models"; }

Template RowOf(std::string_view file, size_t index) {
  LINTEL_CHECK(index < file.size() / kTemplateBytes);
  Template row(kWidth);
  std::memcpy(row.data(), &file[index * kTemplateBytes], kTemplateBytes);
  return row;
}

}  // namespace

Manifest ManifestOf(const std::string& name) {
  return Must(ReadManifest(ModelsFolder() / (name + ".json")));
}

const ModelLibrary& Models() {
  static const ModelLibrary models(ModelsFolder());
  return models;
}

const Reader& DefaultReader() {
  static const auto reader = Must(Models().MakeReader({}));
  return *reader;
}

std::string ReadWhole(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) Must(FileError("read", path));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::string_view InputFile(const std::string& name) {
  static std::map<std::string, std::string_view> mapped;
  std::string_view& bytes = mapped[name];
  if (!bytes.empty()) return bytes;
  const std::filesystem::path path = BuildTree() / "bench" / name;
  const size_t size = std::filesystem::file_size(path);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (data == MAP_FAILED) Must(FileError("read", path));
  close(file);
  return bytes = {static_cast<const char*>(data), size};
}

Template Generated(size_t index) { return RowOf(InputFile("generated.f32"), index); }

std::vector<Member> Members() {
  const std::string_view file = InputFile("members.f32");
  std::vector<Member> members;
  for (size_t i = 0; i < file.size() / kTemplateBytes; i += 2) {
    Member& member = members.emplace_back(Member{RowOf(file, i), RowOf(file, i + 1)});
    if (std::isnan(member.probe[0])) member.probe.clear();
  }
  return members;
}

}  // namespace lintel::bench
