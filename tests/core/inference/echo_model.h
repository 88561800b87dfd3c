#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sodium.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>

namespace lintel::testing {

// A network whose output is its input.
inline constexpr const char* kEchoGraph = R"(<?xml version="1.0"?>
<net name="echo" version="11">
  <layers>
    <layer id="0" name="in" type="Parameter" version="opset1">
      <data shape="1,3,16,16" element_type="f32"/>
      <output><port id="0" precision="FP32"><dim>1</dim><dim>3</dim><dim>16</dim><dim>16</dim></port></output>
    </layer>
    <layer id="1" name="out" type="Result" version="opset1">
      <input><port id="0"><dim>1</dim><dim>3</dim><dim>16</dim><dim>16</dim></port></input>
    </layer>
  </layers>
  <edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges>
</net>)";

// Writes echo.xml and an embedder's manifest for it, changed by a JSON merge patch. Returns the
// manifest's path.
inline std::filesystem::path WriteEchoModel(const std::filesystem::path& folder,
                                            const std::string& patch = "{}",
                                            const std::string& graph = kEchoGraph) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), reinterpret_cast<const unsigned char*>(graph.data()),
                     graph.size());
  nlohmann::json manifest = nlohmann::json::parse(R"({
    "role": "embedder",
    "files": [{"name": "echo.xml"}],
    "input": {"side": 16, "channels": "RGB", "mean": 100, "deviation": 50},
    "alignment": [[0.34, 0.46], [0.66, 0.46], [0.5, 0.64], [0.37, 0.82], [0.63, 0.82]],
    "calibration": {"floor": 0.25}
  })");
  manifest["files"][0]["sha256"] = fmt::format("{:02x}", fmt::join(digest, ""));
  manifest.merge_patch(nlohmann::json::parse(patch));
  std::ofstream(folder / "echo.xml") << graph;
  std::ofstream(folder / "echo.json") << manifest;
  return folder / "echo.json";
}

}  // namespace lintel::testing
