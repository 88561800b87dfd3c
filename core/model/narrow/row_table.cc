#include "core/model/narrow/row_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/error.h"

namespace lintel {
namespace {

// Remainders lie within half a step each way, and are scaled to fill an int16_t.
constexpr double kLargestRemainder = 32767;
constexpr double kRemaindersPerStep = 2 * kLargestRemainder;

// nodes[index], made if it is one past the end, and copied if an older epoch shares it.
template <typename Node>
Node& Unshared(std::vector<std::shared_ptr<Node>>& nodes, size_t index, uint64_t epoch) {
  if (index == nodes.size()) {
    nodes.push_back(std::make_shared<Node>());
  } else if (nodes[index]->epoch != epoch) {
    nodes[index] = std::make_shared<Node>(*nodes[index]);
  }
  nodes[index]->epoch = epoch;
  return *nodes[index];
}

}  // namespace

RowTable::Chunk& RowTable::WritableChunkOf(size_t index) {
  const size_t number = index / kChunkRows;
  Branch& branch = Unshared(branches_, number / kBranchChunks, epoch_);
  Chunk& chunk = Unshared(branch.chunks, number % kBranchChunks, epoch_);
  chunk.people.resize(kChunkRows);
  chunk.remainders.resize(kChunkRows * width_);
  return chunk;
}

Template RowTable::Row(size_t index) const {
  const Chunk& chunk = ChunkOf(index);
  const size_t at = index % kChunkRows;
  const double step = chunk.codes.steps[at];
  Template row(width_);
  for (size_t i = 0; i < width_; ++i) {
    const double remainder = chunk.remainders[at * width_ + i] * (1 / kRemaindersPerStep);
    row[i] = static_cast<float>(step * (chunk.codes.At(at, i) + remainder));
  }
  return row;
}

void RowTable::Set(size_t index, RecordNumber person, std::span<const float> row) {
  LINTEL_CHECK(index <= size_ && row.size() == width_);
  Chunk& chunk = WritableChunkOf(index);
  chunk.people[index % kChunkRows] = person;
  const Codes codes(row);
  chunk.codes.Set(index % kChunkRows, codes);
  int16_t* remainders = &chunk.remainders[index % kChunkRows * width_];
  const double scale = 1.0 / codes.step;
  for (size_t i = 0; i < width_; ++i) {
    const double remainder = std::clamp((row[i] * scale - codes.values[i]) * kRemaindersPerStep,
                                        -kLargestRemainder, kLargestRemainder);
    remainders[i] = static_cast<int16_t>(remainder + std::copysign(0.5, remainder));
  }
  size_ = std::max(size_, index + 1);
}

void RowTable::Remove(size_t index) {
  LINTEL_CHECK(index < size_);
  const size_t last = size_ - 1;
  // Copy the stored codes, since encoding the row again could round it differently.
  Chunk& to = WritableChunkOf(index);
  const Chunk& from = ChunkOf(last);
  to.people[index % kChunkRows] = Person(last);
  to.codes.Copy(index % kChunkRows, from.codes, last % kChunkRows);
  std::memmove(&to.remainders[index % kChunkRows * width_],
               &from.remainders[last % kChunkRows * width_], width_ * sizeof(int16_t));
  Set(last, 0, Template(width_));  // Leave no face in the unused last row.
  size_ = last;
}

RowTable RowTable::Share() {
  RowTable shared = *this;
  ++epoch_;
  return shared;
}

}  // namespace lintel
