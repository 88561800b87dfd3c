#include <fmt/core.h>

#include <cstdio>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "tools/bench/busy_site.h"
#include "tools/bench/inputs.h"
#include "tools/bench/stores.h"

namespace lintel::bench {
namespace {

void PrintUsage() {
  fmt::print(
      "`make bench` makes this program's inputs, and runs it.\n\n"
      "lintel-benchmarks fill FOLDER PEOPLE   Make a data folder of generated people\n"
      "lintel-benchmarks site FOLDER PEOPLE EVENTS   The same, with doors and their decisions\n"
      "lintel-benchmarks age FOLDER EVENTS    Add audit events that are due to be purged\n"
      "lintel-benchmarks read FOLDER          Print the seconds to read and decrypt its store\n"
      "lintel-benchmarks embed enroll|probe   Photos' paths in, floats out; NaN if refused\n"
      "lintel-benchmarks [OPTIONS]            Run the benchmarks\n\n");
  benchmark::PrintDefaultHelp();
}

void EmbedPhotos(Purpose purpose) {
  for (std::string path; std::getline(std::cin, path);) {
    Template features = Must(DefaultReader().Read({ReadWhole(path)}, purpose)).features;
    features.resize(kWidth, std::numeric_limits<float>::quiet_NaN());
    std::fwrite(features.data(), sizeof(float), features.size(), stdout);
  }
}

int Run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, PrintUsage);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty()) {
    benchmark::RunSpecifiedBenchmarks();
  } else if (words.size() == 3 && words[0] == "fill") {
    FillStore(words[1], std::stoul(words[2]));
  } else if (words.size() == 4 && words[0] == "site") {
    MakeBusySite(words[1], std::stoul(words[2]), std::stoul(words[3]));
  } else if (words.size() == 3 && words[0] == "age") {
    AddOldEvents(words[1], std::stoul(words[2]));
  } else if (words.size() == 2 && words[0] == "read") {
    fmt::print("{}\n", TimeReading(words[1]));
  } else if (words.size() == 2 && words[0] == "embed") {
    EmbedPhotos(words[1] == "enroll" ? Purpose::kEnroll : Purpose::kProbe);
  } else {
    PrintUsage();
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace lintel::bench

int main(int argc, char** argv) {
  try {
    return lintel::bench::Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "lintel-benchmarks: " << error.what() << '\n';
    return 1;
  }
}
