#pragma once

#include <absl/status/status.h>
#include <prometheus/collectable.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "core/site/engine.h"

namespace lintel {

// What /metrics shows. No label takes its value from a request, except the id of a gallery that
// exists. Thread-safe.
class Metrics final : public prometheus::Collectable {
 public:
  struct QueueProbe {
    std::string name;
    std::function<size_t()> depth;
  };
  Metrics(const Engine& engine, std::vector<QueueProbe> queues);

  // Makes the RPC's usual series exist at zero, so that the first failure shows as a rate.
  void DeclareRpc(const std::string& rpc);
  void CountCall(const std::string& rpc, absl::StatusCode code, std::chrono::nanoseconds took);
  void CountDecision(Refusal refusal);
  // What became of one frame of a stream. A dropped one made way for a newer one, unread.
  enum class FrameOutcome { kFace, kNoFace, kDropped };
  void CountFrame(FrameOutcome outcome);
  // A time of zero is a stage that did not run.
  void TimeStage(const char* stage, std::chrono::nanoseconds took);
  void TimeStages(const StageTimes& times);

  // A gauge without labels, for a part that keeps its own count. It lives as long as this object.
  prometheus::Gauge& AddGauge(const std::string& name, const std::string& help);

  void SetChoreFailing(const std::string& chore, bool failing);
  void SetCertificateExpiry(Time expiry);

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  prometheus::Counter& Calls(const std::string& rpc, absl::StatusCode code);
  prometheus::Counter& Decisions(Refusal refusal);
  prometheus::Counter& Frames(FrameOutcome outcome);

  const Engine& engine_;
  const std::vector<QueueProbe> queues_;
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& calls_;
  prometheus::Family<prometheus::Counter>& decisions_;
  prometheus::Family<prometheus::Counter>& frames_;
  prometheus::Family<prometheus::Histogram>& call_seconds_;
  prometheus::Family<prometheus::Histogram>& stage_seconds_;
  prometheus::Family<prometheus::Gauge>& chore_failing_;
  prometheus::Family<prometheus::Gauge>& certificate_expiry_;
};

// Adds the time of its scope to a stage.
class StageTimer {
 public:
  StageTimer(Metrics& metrics, const char* stage) : metrics_(metrics), stage_(stage) {}
  ~StageTimer() { metrics_.TimeStage(stage_, std::chrono::steady_clock::now() - start_); }
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;

 private:
  Metrics& metrics_;
  const char* const stage_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lintel
