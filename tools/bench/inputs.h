#pragma once

#include <benchmark/benchmark.h>

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/inference/manifest.h"
#include "core/reader/model_library.h"

// What the benchmarks work on. inputs.py makes the files; any failure throws, and ends the program.
namespace lintel::bench {

inline constexpr size_t kWidth = 512;  // Of the default embedder's templates.

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// Times `work`, whose result the optimiser may not drop.
template <typename Work>
void Repeat(benchmark::State& state, Work&& work) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(work());
}

Manifest ManifestOf(const std::string& name);
const ModelLibrary& Models();
const Reader& DefaultReader();

std::string ReadWhole(const std::filesystem::path& path);
// A file of the folder bench/ in the build tree, memory-mapped until the program ends.
std::string_view InputFile(const std::string& name);

// A made-up person, with the mean and covariance of real ones.
Template Generated(size_t index);

// Two photos of a real person. The probe is empty if it was refused, and for all but the first
// kProbedMembers people.
inline constexpr size_t kProbedMembers = 500;
struct Member {
  Template enrolled;
  Template probe;
};
std::vector<Member> Members();

}  // namespace lintel::bench
