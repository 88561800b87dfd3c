#include "core/inference/join_heads.h"

#include <openvino/op/add.hpp>
#include <openvino/op/concat.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convolution.hpp>
#include <openvino/op/group_conv.hpp>
#include <openvino/op/reshape.hpp>

namespace lintel {
namespace {

using Value = ov::Output<ov::Node>;

// The two inputs of the layer that computes `value`: its data, and its weights or bias.
Value DataOf(const Value& value) { return value.get_node()->input_value(0); }
Value WeightsOf(const Value& value) { return value.get_node()->input_value(1); }

Value JoinedGroup(ov::Model& graph, const std::vector<std::string>& names) {
  using namespace ov::op;  // NOLINT(google-build-using-namespace)
  const auto depthwise_shape = v0::Constant::create(ov::element::i64, {5}, {-1, 1, 1, 3, 3});
  Value input;
  ov::OutputVector mixers;
  ov::OutputVector mixer_biases;
  ov::OutputVector filters;
  ov::OutputVector filter_biases;
  for (const std::string& name : names) {
    // Walk back from the output: bias, depthwise 3 x 3 filter, bias, 1 x 1 channel mixer, input.
    Value end = graph.output(name);
    while (!ov::is_type<v1::Add>(end.get_node())) end = DataOf(end);
    const Value mixed = DataOf(DataOf(end));
    filter_biases.push_back(WeightsOf(end));
    filters.emplace_back(
        std::make_shared<v1::Reshape>(WeightsOf(DataOf(end)), depthwise_shape, false));
    mixer_biases.push_back(WeightsOf(mixed));
    mixers.push_back(WeightsOf(DataOf(mixed)));
    OPENVINO_ASSERT(mixers.size() == 1 || input == DataOf(DataOf(mixed)), name,
                    " does not read the same tensor as the rest of its group");
    input = DataOf(DataOf(mixed));
  }

  const auto joined = [](const ov::OutputVector& parts, int axis) {
    return std::make_shared<v0::Concat>(parts, axis);
  };
  const ov::Strides steps{1, 1};
  const ov::CoordinateDiff no_border{0, 0};
  const ov::CoordinateDiff border{1, 1};
  Value x = std::make_shared<v1::Convolution>(input, joined(mixers, 0), steps, no_border, no_border,
                                              steps);
  x = std::make_shared<v1::Add>(x, joined(mixer_biases, 1));
  x = std::make_shared<v1::GroupConvolution>(x, joined(filters, 0), steps, border, border, steps);
  return std::make_shared<v1::Add>(x, joined(filter_biases, 1));
}

}  // namespace

std::shared_ptr<ov::Model> JoinHeads(ov::Model& graph,
                                     const std::vector<std::vector<std::string>>& groups) {
  ov::OutputVector outputs;
  for (const std::vector<std::string>& names : groups) outputs.push_back(JoinedGroup(graph, names));
  return std::make_shared<ov::Model>(outputs, graph.get_parameters());
}

}  // namespace lintel
