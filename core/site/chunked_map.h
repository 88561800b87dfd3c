#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace lintel {

// An immutable sorted map, safe on any thread. It shares its chunks with the ChunkedMap that made
// it, so a snapshot of a million entries copies a few thousand pointers.
template <typename K, typename V>
class FrozenMap {
 public:
  size_t size() const { return size_; }

  // Null if absent.
  const V* Find(const K& key) const {
    if (chunks_.empty()) return nullptr;
    const auto& entries = chunks_[ChunkFor(key)]->entries;
    const auto found = std::ranges::lower_bound(entries, key, {}, &Entry::first);
    return found != entries.end() && found->first == key ? &found->second : nullptr;
  }

  // Calls visit(key, value) in order of key, from the first key above `key`, until it returns
  // false.
  template <typename Visitor>
  void VisitAfter(const K& key, Visitor visit) const {
    for (size_t chunk = ChunkFor(key); chunk < chunks_.size(); ++chunk) {
      for (const Entry& entry : chunks_[chunk]->entries) {
        if (key < entry.first && !visit(entry.first, entry.second)) return;
      }
    }
  }

  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const auto& chunk : chunks_) {
      for (const Entry& entry : chunk->entries) visit(entry.second);
    }
  }

 protected:
  using Entry = std::pair<K, V>;
  struct Chunk {
    uint64_t generation = 0;
    std::vector<Entry> entries;  // Sorted and never empty.
  };

  // The last chunk that starts at or before `key`, or else the first.
  size_t ChunkFor(const K& key) const {
    const auto after = std::ranges::upper_bound(
        chunks_, key, {}, [](const auto& chunk) -> const K& { return chunk->entries[0].first; });
    return after == chunks_.begin() ? 0 : after - chunks_.begin() - 1;
  }

  std::vector<std::shared_ptr<Chunk>> chunks_;
  size_t size_ = 0;
};

// The writer's side, for one thread at a time. It copies a chunk on its first change after Freeze.
template <typename K, typename V>
class ChunkedMap : public FrozenMap<K, V> {
 public:
  FrozenMap<K, V> Freeze() {
    ++generation_;
    return static_cast<const FrozenMap<K, V>&>(*this);
  }

  void Set(K key, V value) {
    auto& chunks = this->chunks_;
    const size_t chunk = this->ChunkFor(key);
    if (chunks.empty()) chunks.push_back(std::make_shared<Chunk>());
    std::vector<Entry>& entries = WritableChunk(chunk);
    const auto place = std::ranges::lower_bound(entries, key, {}, &Entry::first);
    if (place != entries.end() && place->first == key) {
      place->second = std::move(value);
      return;
    }
    const bool appended = place == entries.end() && chunk + 1 == chunks.size();
    entries.emplace(place, std::move(key), std::move(value));
    ++this->size_;
    if (entries.size() < kChunkSize) return;
    // Keys usually arrive in order. Splitting at the end then leaves full chunks rather than
    // half-full.
    const auto cut = appended ? entries.end() - 1 : entries.begin() + kChunkSize / 2;
    auto upper = std::make_shared<Chunk>(
        Chunk{generation_, {std::make_move_iterator(cut), std::make_move_iterator(entries.end())}});
    entries.erase(cut, entries.end());
    chunks.insert(chunks.begin() + chunk + 1, std::move(upper));
  }

  void Erase(const K& key) {
    if (this->Find(key) == nullptr) return;
    const size_t chunk = this->ChunkFor(key);
    std::vector<Entry>& entries = WritableChunk(chunk);
    entries.erase(std::ranges::lower_bound(entries, key, {}, &Entry::first));
    --this->size_;
    if (entries.empty()) this->chunks_.erase(this->chunks_.begin() + chunk);
  }

 private:
  using Entry = typename FrozenMap<K, V>::Entry;
  using Chunk = typename FrozenMap<K, V>::Chunk;
  static constexpr size_t kChunkSize = 256;

  // Copies the chunk first if a frozen map may share it.
  std::vector<Entry>& WritableChunk(size_t index) {
    std::shared_ptr<Chunk>& chunk = this->chunks_[index];
    if (chunk->generation != generation_) {
      chunk = std::make_shared<Chunk>(Chunk{generation_, chunk->entries});
    }
    return chunk->entries;
  }

  uint64_t generation_ = 0;
};

}  // namespace lintel
