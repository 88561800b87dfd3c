#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Reads XML a small element at a time. A whole worksheet's tree would take ten times its bytes.
namespace lintel::sheet {

// Names are without their prefixes: some programs write <x:row> for <row>.
struct XmlElement {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes = {};
  std::string text = {};
  std::vector<XmlElement> children = {};

  std::string Attribute(std::string_view key, std::string_view otherwise = "") const;
  // The first of that name, or an empty element.
  const XmlElement& Child(std::string_view child) const;
};

// Fills the start of a buffer, and returns the number of bytes: 0 at the end.
using XmlSource = std::function<absl::StatusOr<size_t>(std::span<char>)>;
// By an element's parent and name, such as "sheetData/row". An error ends the reading.
using XmlVisitors = std::map<std::string, std::function<absl::Status(const XmlElement&)>>;

// Whatever the input, it takes under 40 MiB. Returns `malformed` for XML that is bad, has a DTD, or
// would need more.
absl::Status ReadXml(const XmlSource& source, const XmlVisitors& visitors,
                     const absl::Status& malformed);

}  // namespace lintel::sheet
