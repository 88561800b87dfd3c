#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "core/base/error.h"

namespace lintel::testing {

// A photo set under $LINTEL_ASSETS/data, such as "webcam".
std::filesystem::path PhotoSet(const std::string& name);

// The manifests and weights that `make build` installed.
std::filesystem::path ModelsFolder();

std::string ReadFile(const std::filesystem::path& path);

// An empty folder that is removed with this object.
class TempFolder {
 public:
  explicit TempFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

inline absl::Status StatusOf(absl::Status status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The value of a call that must succeed; anything else ends the test as a failure.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace lintel::testing

#define ASSERT_OK(...) ASSERT_EQ(::lintel::testing::StatusOf(__VA_ARGS__), absl::OkStatus())
#define EXPECT_OK(...) EXPECT_EQ(::lintel::testing::StatusOf(__VA_ARGS__), absl::OkStatus())
#define EXPECT_REASON(result, reason) \
  EXPECT_EQ(::lintel::ReasonOf(::lintel::testing::StatusOf(result)), reason)

// With LINTEL_NO_SKIPS set, a skip fails the run.
#define SKIP_WITHOUT(path)            \
  if (!std::filesystem::exists(path)) \
  GTEST_SKIP() << (path)              \
               << " is absent: set LINTEL_ASSETS to a folder that has it, and run `make build`"
