#include "core/sheet/xml.h"

#include <expat.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/base/error.h"

namespace lintel::sheet {
namespace {

constexpr size_t kMaxParserBytes = size_t{8} << 20;
// Vectors and strings may take twice what they hold.
constexpr size_t kMaxElementBytes = size_t{12} << 20;
constexpr size_t kMaxXmlDepth = 64;
constexpr size_t kXmlChunkBytes = size_t{256} << 10;

// Expat keeps each unfinished tag, and every name that it has met. Counting its allocations bounds
// that memory.
thread_local size_t parser_bytes = 0;

void* ParserRealloc(void* old, size_t size) {
  const size_t others = parser_bytes - malloc_usable_size(old);
  void* block = others + size <= kMaxParserBytes ? std::realloc(old, size) : nullptr;
  if (block != nullptr) parser_bytes = others + malloc_usable_size(block);
  return block;
}

void* ParserMalloc(size_t size) { return ParserRealloc(nullptr, size); }

void ParserFree(void* block) {
  parser_bytes -= malloc_usable_size(block);
  std::free(block);
}

constexpr XML_Memory_Handling_Suite kParserMemory = {ParserMalloc, ParserRealloc, ParserFree};

std::string WithoutPrefix(std::string_view name) {
  return std::string(name.substr(name.find(':') + 1));
}

class XmlReader {
 public:
  XmlReader(const XmlVisitors& visitors, absl::Status malformed)
      : visitors_(visitors), malformed_(std::move(malformed)) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** pairs) { Of(self).Open(name, pairs); },
        [](void* self, const char*) { Of(self).Close(); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      Of(self).AddText({text, static_cast<size_t>(size)});
    });
    XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, auto, auto, auto, auto) {
      Of(self).StopIf(Of(self).malformed_);
    });
  }

  absl::Status Read(const XmlSource& source) {
    std::vector<char> chunk(kXmlChunkBytes);
    for (size_t size = 1; size > 0;) {
      ASSIGN_OR_RETURN(size, source(chunk));
      if (XML_Parse(parser_.get(), chunk.data(), static_cast<int>(size), size == 0 ? 1 : 0) !=
          XML_STATUS_OK) {
        return stopped_.ok() ? malformed_ : stopped_;
      }
    }
    return absl::OkStatus();
  }

 private:
  static XmlReader& Of(void* self) { return *static_cast<XmlReader*>(self); }

  void Open(const char* name, const char** pairs) {
    if (!stopped_.ok()) return;
    if (open_.size() == kMaxXmlDepth) return StopIf(malformed_);
    XmlElement element{WithoutPrefix(name)};
    if (!IsGathering() && !open_.empty()) {
      visitor_ = visitors_.find(open_.back().name + "/" + element.name);
      gathered_depth_ = open_.size();
      gathered_bytes_ = 0;
    }
    for (; IsGathering() && *pairs != nullptr; pairs += 2) {
      const auto& [key, value] = element.attributes.emplace_back(WithoutPrefix(pairs[0]), pairs[1]);
      Charge(2 * sizeof(std::string) + key.size() + value.size());
    }
    if (IsGathering()) Charge(sizeof(XmlElement) + element.name.size());
    open_.push_back(std::move(element));
  }

  void AddText(std::string_view text) {
    if (!stopped_.ok() || !IsGathering()) return;
    open_.back().text += text;
    Charge(text.size());
  }

  void Close() {
    if (!stopped_.ok()) return;
    XmlElement element = std::move(open_.back());
    open_.pop_back();
    if (!IsGathering()) return;
    if (open_.size() > gathered_depth_) return open_.back().children.push_back(std::move(element));
    StopIf(std::exchange(visitor_, visitors_.end())->second(element));
  }

  bool IsGathering() const { return visitor_ != visitors_.end(); }

  void Charge(size_t bytes) {
    gathered_bytes_ += bytes;
    if (gathered_bytes_ > kMaxElementBytes) StopIf(malformed_);
  }

  // Expat may call a few more handlers after it is stopped, so each checks stopped_.
  void StopIf(const absl::Status& error) {
    if (!error.ok() && stopped_.ok()) XML_StopParser(parser_.get(), XML_FALSE);
    stopped_.Update(error);
  }

  const XmlVisitors& visitors_;
  const absl::Status malformed_;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{
      XML_ParserCreate_MM(nullptr, &kParserMemory, nullptr), XML_ParserFree};
  std::vector<XmlElement> open_;  // Outermost first.
  // For the element that is being gathered, if one is.
  XmlVisitors::const_iterator visitor_ = visitors_.end();
  size_t gathered_depth_ = 0;
  size_t gathered_bytes_ = 0;
  absl::Status stopped_;
};

}  // namespace

std::string XmlElement::Attribute(std::string_view key, std::string_view otherwise) const {
  for (const auto& [held, value] : attributes) {
    if (held == key) return value;
  }
  return std::string(otherwise);
}

const XmlElement& XmlElement::Child(std::string_view child) const {
  static const XmlElement none;
  const auto found = std::ranges::find(children, child, &XmlElement::name);
  return found != children.end() ? *found : none;
}

absl::Status ReadXml(const XmlSource& source, const XmlVisitors& visitors,
                     const absl::Status& malformed) {
  return XmlReader(visitors, malformed).Read(source);
}

}  // namespace lintel::sheet
