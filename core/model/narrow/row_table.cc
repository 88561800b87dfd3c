#include "core/model/narrow/row_table.h"

#include <algorithm>

#include "core/base/error.h"

namespace lintel {
namespace {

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
  Shelf& shelf = Unshared(shelves_, number / kShelfChunks, epoch_);
  Chunk& chunk = Unshared(shelf.chunks, number % kShelfChunks, epoch_);
  chunk.people.resize(kChunkRows);
  chunk.values.resize(kChunkRows * width_);
  return chunk;
}

void RowTable::Set(size_t index, Number person, std::span<const float> row) {
  LINTEL_CHECK(index <= size_ && row.size() == width_);
  Chunk& chunk = WritableChunkOf(index);
  chunk.people[index % kChunkRows] = person;
  std::ranges::copy(row, chunk.values.begin() + index % kChunkRows * width_);
  chunk.codes.Set(index % kChunkRows, Codes(row));
  size_ = std::max(size_, index + 1);
}

void RowTable::Remove(size_t index) {
  LINTEL_CHECK(index < size_);
  const size_t last = size_ - 1;
  const Template moved(Row(last).begin(), Row(last).end());
  Set(index, Person(last), moved);
  Set(last, 0, Template(width_));  // An erased face does not linger in the spare row.
  size_ = last;
}

RowTable RowTable::Share() {
  RowTable shared = *this;
  ++epoch_;
  return shared;
}

}  // namespace lintel
