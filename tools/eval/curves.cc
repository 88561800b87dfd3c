#include "tools/eval/curves.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

namespace lintel::eval {
namespace {

// The per cent of these sorted scores that are above the threshold.
double PerCentAbove(const std::vector<double>& sorted, double threshold) {
  return 100.0 * (sorted.end() - std::ranges::upper_bound(sorted, threshold)) / sorted.size();
}

// Its points are evenly spread over the logarithm of the false accepts.
Json DetCurve(const ScoreSamples& sorted) {
  Json points = Json::array();
  for (size_t above = 1; above < sorted.wrong.size(); above += 1 + above / 8) {
    const double threshold = sorted.wrong[sorted.wrong.size() - 1 - above];
    const double accepted = PerCentAbove(sorted.wrong, threshold);
    if (accepted > 0) points.push_back({accepted, 100 - PerCentAbove(sorted.right, threshold)});
  }
  return points;
}

Json Histogram(const ScoreSamples& sorted) {
  constexpr int kBins = 50;
  std::vector<double> finite;
  for (const auto* scores : {&sorted.right, &sorted.wrong}) {
    std::ranges::copy_if(*scores, std::back_inserter(finite),
                         [](double s) { return std::isfinite(s); });
  }
  Json bins = Json::array();
  if (finite.empty()) return bins;
  const auto [lowest, highest] = std::ranges::minmax(finite);
  const double width = std::max(highest - lowest, 1e-6) / (kBins - 1);
  for (int bin = 0; bin < kBins; ++bin) {
    const auto share = [&, start = lowest](const std::vector<double>& scores) {
      return PerCentAbove(scores, start + (bin - 0.5) * width) -
             PerCentAbove(scores, start + (bin + 0.5) * width);
    };
    bins.push_back({lowest + bin * width, share(sorted.right), share(sorted.wrong)});
  }
  return bins;
}

}  // namespace

void AddCurves(ScoreSamples samples, Json& row) {
  std::ranges::sort(samples.right);
  std::ranges::sort(samples.wrong);
  row["det"] = DetCurve(samples);
  row["histogram"] = Histogram(samples);
}

void AddMean(const char* key, const std::vector<double>& values, Json& row) {
  const double mean = std::reduce(values.begin(), values.end()) / values.size();
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  row[key] = mean;
  row["deviation"] = values.size() > 1 ? Json(std::sqrt(squares / (values.size() - 1))) : Json();
}

}  // namespace lintel::eval
