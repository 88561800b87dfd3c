#include "core/inference/network.h"

#include <fmt/format.h>
#include <opencv2/core.hpp>
#include <openvino/pass/constant_folding.hpp>
#include <openvino/runtime/core.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>
#include <sstream>

#include "core/base/error.h"
#include "core/base/vector_clones.h"
#include "core/inference/join_heads.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
// Otherwise TBB loads its plug-ins with RTLD_DEEPBIND, at which a sanitizer ends the program.
[[maybe_unused]] static const int kTbbToldOfSanitizer = setenv("TBB_ENABLE_SANITIZERS", "1", 1);

// OpenVINO never frees some 300 bytes for each pair of a thread and a compiled model.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:ov::threading::CPUStreamsExecutor\nleak:libtbb\n";
}

// Neither library is instrumented: ThreadSanitizer sees their memcpy, but not the guards around it.
extern "C" const char* __tsan_default_suppressions() { return "race:libopenvino\nrace:libtbb\n"; }
#endif
#endif

namespace lintel {
namespace {

ov::Core& Runtime() {
  // Never destroyed: at exit its plug-ins may be gone before it.
  static auto* const core = new ov::Core();
  return *core;
}

// OpenVINO's messages run over several lines.
std::string OneLine(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

ov::AnyMap Settings() {
  // Left alone, OpenVINO picks bf16 on some processors, and templates would differ by machine.
  return {ov::hint::inference_precision(ov::element::f32),
          ov::inference_num_threads(1),
          ov::num_streams(1),
          ov::hint::enable_cpu_pinning(false),
          // Fused snippets gain these networks nothing, and take a tenth of the compiler's time.
          {"SNIPPETS_MODE", "DISABLE"}};
}

ov::Tensor TensorOf(std::string_view bytes) {
  ov::Tensor tensor(ov::element::u8, {bytes.size()});
  std::memcpy(tensor.data(), bytes.data(), bytes.size());
  return tensor;
}

ov::Tensor Exported(ov::CompiledModel compiled) {
  std::ostringstream bytes;
  compiled.export_model(bytes);
  return TensorOf(bytes.view());
}

// Reads from the very bytes whose hashes were checked.
std::shared_ptr<ov::Model> ParseGraph(const std::vector<std::string>& files) {
  const ov::Tensor weights = files.size() > 1 ? TensorOf(files[1]) : ov::Tensor();
  return Runtime().read_model(files[0], weights);
}

// A copy of the graph at the input size of `use`, ready to compile.
std::shared_ptr<ov::Model> ForUse(const ov::Model& parsed, const NetworkOptions& use) {
  std::shared_ptr<ov::Model> graph = parsed.clone();
  graph->reshape(ov::PartialShape{1, 3, use.input_size.height, use.input_size.width});
  if (!use.heads.empty()) graph = JoinHeads(*graph, use.heads);
  // Fold constants now: the compiler would too, but only after carrying them through hundreds of
  // other passes. Skip 8-bit weights, because their layers would run in floats if they were folded.
  for (const auto& node : graph->get_ops()) {
    if (node->get_input_size() == 1 && node->get_input_element_type(0) == ov::element::i8) {
      ov::pass::disable_constant_folding(node);
    } else {
      ov::pass::enable_constant_folding(node);
    }
  }
  ov::pass::ConstantFolding().run_on_model(graph);
  return graph;
}

// Interleaved bytes to one plane of floats a channel, in a single pass.
LINTEL_VECTOR_CLONES void FillPlanes(const cv::Mat& bgr, const InputConvention& convention,
                                     float* planes) {
  const auto scale = static_cast<float>(1 / convention.deviation);
  const auto mean = static_cast<float>(convention.mean);
  const size_t width = bgr.cols;
  const size_t area = bgr.total();
  for (int y = 0; y < bgr.rows; ++y, planes += width) {
    const uint8_t* __restrict pixels = bgr.ptr(y);
    float* __restrict blue = planes + (convention.rgb ? 2 * area : 0);
    float* __restrict green = planes + area;
    float* __restrict red = planes + (convention.rgb ? 0 : 2 * area);
    for (size_t x = 0; x < width; ++x) {
      blue[x] = (pixels[3 * x] - mean) * scale;
      green[x] = (pixels[3 * x + 1] - mean) * scale;
      red[x] = (pixels[3 * x + 2] - mean) * scale;
    }
  }
}

// One compiled copy. Its tensors are cached, because asking the request for them is slow.
struct NetworkCopy {
  ov::InferRequest request;
  ov::Tensor input;
  std::vector<ov::Tensor> outputs;
};

bool AllFinite(const std::vector<float>& values) {
  // Counting, unlike all_of, vectorises.
  return std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) == 0;
}

class OpenVinoNetwork final : public Network {
 public:
  OpenVinoNetwork(const Manifest& manifest, const NetworkOptions& options, const ov::Model& graph)
      : name_(manifest.name),
        convention_(manifest.input),
        size_(options.input_size),
        graph_(ForUse(graph, options)) {
    for (size_t i = 0; i < std::max<size_t>(1, options.heads.size()); ++i) {
      sizes_.push_back(shape_size(graph_->get_output_shape(i)));
    }
  }

  // Throws on failure, unlike the other public methods.
  void AddCopy() const { Return(NewCopy()); }

  absl::StatusOr<Outputs> Run(const cv::Mat& bgr) const override {
    LINTEL_CHECK(bgr.type() == CV_8UC3 && bgr.size() == size_);
    try {
      NetworkCopy copy = Borrow();
      Outputs outputs = Infer(copy, bgr);
      Return(std::move(copy));
      if (std::ranges::all_of(outputs, AllFinite)) return outputs;
      return Failure("its output is not finite");
    } catch (const std::exception& error) {
      return Failure(OneLine(error.what()));
    }
  }

  absl::Status Prepare(int callers) const override {
    try {
      std::vector<std::future<void>> more(std::max(0, callers - copies_));
      for (auto& copy : more) copy = std::async(&OpenVinoNetwork::AddCopy, this);
      for (auto& copy : more) copy.get();
      return absl::OkStatus();
    } catch (const std::exception& error) {
      return Failure(OneLine(error.what()));
    }
  }

  cv::Size InputSize() const override { return size_; }
  size_t OutputSize(size_t index) const override { return sizes_.at(index); }

 private:
  NetworkCopy Warmed(ov::CompiledModel compiled) const {
    NetworkCopy copy{.request = compiled.create_infer_request()};
    copy.input = copy.request.get_input_tensor();
    for (size_t i = 0; i < sizes_.size(); ++i) {
      copy.outputs.push_back(copy.request.get_output_tensor(i));
    }
    Infer(copy, cv::Mat::zeros(size_, CV_8UC3));
    return copy;
  }

  NetworkCopy NewCopy() const {
    ++copies_;
    std::unique_lock lock(compiling_);
    if (graph_) {
      first_ = Runtime().compile_model(graph_, "CPU", Settings());
      graph_ = nullptr;
      return Warmed(first_);
    }
    if (!exported_) exported_ = Exported(first_);
    lock.unlock();
    // Importing takes a third of the time of compiling again.
    return Warmed(Runtime().import_model(exported_, "CPU", Settings()));
  }

  NetworkCopy Borrow() const {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return NewCopy();
    }
    NetworkCopy copy = std::move(idle_.back());
    idle_.pop_back();
    return copy;
  }

  void Return(NetworkCopy copy) const {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(copy));
  }

  Outputs Infer(NetworkCopy& copy, const cv::Mat& bgr) const {
    FillPlanes(bgr, convention_, copy.input.data<float>());
    copy.request.infer();

    Outputs outputs;
    for (ov::Tensor& tensor : copy.outputs) {
      outputs.emplace_back(tensor.data<float>(), tensor.data<float>() + tensor.get_size());
    }
    return outputs;
  }

  absl::Status Failure(std::string_view cause) const {
    return Error(absl::StatusCode::kInternal, "INFERENCE_FAILED",
                 fmt::format("Model {} failed: {}. Retry; if it persists, check the server's "
                             "memory and the model's manifest.",
                             name_, cause));
  }

  const std::string name_;
  const InputConvention convention_;
  const cv::Size size_;
  std::vector<size_t> sizes_;  // Of each output.

  // Guards the next three. The first copy is compiled, and later ones are imported from its export.
  mutable std::mutex compiling_;
  mutable std::shared_ptr<ov::Model> graph_;  // Until it is compiled.
  mutable ov::CompiledModel first_;
  mutable ov::Tensor exported_;
  mutable std::atomic<int> copies_ = 0;

  mutable std::mutex mutex_;  // Guards `idle_`.
  mutable std::vector<NetworkCopy> idle_;
};

}  // namespace

absl::StatusOr<Networks::List> Networks::Load(const Manifest& manifest,
                                              const std::vector<NetworkOptions>& uses) {
  std::vector<std::string> files;
  for (const ModelFile& file : manifest.files) {
    ASSIGN_OR_RETURN(files.emplace_back(), ReadModelFile(manifest.name, file));
  }
  List networks;
  try {
    const std::shared_ptr<const ov::Model> graph = ParseGraph(files);
    std::vector<std::future<void>> compiling;
    for (const NetworkOptions& use : uses) {
      const auto network = std::make_shared<const OpenVinoNetwork>(manifest, use, *graph);
      if (!use.lazy) compiling.push_back(std::async(&OpenVinoNetwork::AddCopy, network));
      networks.push_back(network);
    }
    for (auto& first_copy : compiling) first_copy.get();
  } catch (const std::exception& error) {
    return ModelMissing(manifest.name, OneLine(error.what()));
  }
  const std::lock_guard lock(mutex_);
  loaded_.insert(loaded_.end(), networks.begin(), networks.end());
  return networks;
}

absl::Status Networks::Prepare(int callers) const {
  const std::lock_guard lock(mutex_);
  absl::Status first_error;
  for (const auto& network : loaded_) first_error.Update(network->Prepare(callers));
  return first_error;
}

}  // namespace lintel
