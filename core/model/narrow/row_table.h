#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/types.h"
#include "core/model/narrow/code_block.h"

namespace lintel {

// One row a person, in a copy-on-write tree of two levels: branches of chunks of rows. A copy made
// by Share() never changes, because the next write copies the one chunk and the one branch that it
// touches.
//
// A value takes three bytes: its 8-bit code, which is all that a scan reads, and 16 bits of what
// the code leaves out. That is within 1e-7 of the row's largest value, or about a float's
// precision.
class RowTable {
 public:
  static constexpr size_t kChunkRows = CodeBlock::kRows;
  static constexpr size_t kBranchChunks = 64;

  explicit RowTable(size_t width) : width_(width) {}

  size_t width() const { return width_; }
  size_t size() const { return size_; }
  RecordNumber Person(size_t index) const { return ChunkOf(index).people[index % kChunkRows]; }
  Template Row(size_t index) const;
  // The codes of the chunk that holds this row.
  const CodeBlock& Block(size_t index) const { return ChunkOf(index).codes; }

  // Overwrites a row, or appends one if `index` is size().
  void Set(size_t index, RecordNumber person, std::span<const float> row);
  // Moves the last row into the gap.
  void Remove(size_t index);

  // A copy to read from, on any thread.
  RowTable Share();

 private:
  // A node whose `epoch` is the table's has not been shared yet, and may be written in place.
  struct Chunk {
    uint64_t epoch = 0;
    CodeBlock codes;
    std::vector<RecordNumber> people;
    std::vector<int16_t> remainders;  // Each value's e, as in code_block.h.
  };
  struct Branch {
    uint64_t epoch = 0;
    std::vector<std::shared_ptr<Chunk>> chunks;
  };

  const Chunk& ChunkOf(size_t index) const {
    const size_t chunk = index / kChunkRows;
    return *branches_[chunk / kBranchChunks]->chunks[chunk % kBranchChunks];
  }
  Chunk& WritableChunkOf(size_t index);

  size_t width_;
  size_t size_ = 0;
  uint64_t epoch_ = 0;
  std::vector<std::shared_ptr<Branch>> branches_;
};

}  // namespace lintel
