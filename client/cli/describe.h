#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/generated_enum_reflection.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lintel/v1/audit.pb.h"
#include "lintel/v1/resources.pb.h"

// The API's messages in words. Every result is safe for a terminal and has no final newline.
namespace lintel::cli {

// DECISION_NO_MATCH as "no-match".
std::string EnumWord(const google::protobuf::EnumDescriptor* type, int value);
template <typename Enum>
std::string EnumWord(Enum value) {
  return EnumWord(google::protobuf::GetEnumDescriptor<Enum>(), value);
}

// "1 photo", "2 photos".
std::string Count(int64_t count, const std::string& one, const std::string& several = "");

// Empty for a time that is not set.
std::string DescribeTime(const google::protobuf::Timestamp& time);
std::string DescribeLabels(const std::map<std::string, std::string>& labels);
std::string DescribeLabels(const google::protobuf::Map<std::string, std::string>& labels);

using Rows = std::vector<std::vector<std::string>>;
// Aligns the cells in columns, and makes them Printable.
std::string Tabulate(const Rows& rows);
// A table of names and values, without the rows that have no value.
std::string TabulateFields(Rows rows);

std::string DescribePerson(const v1::Person& person);
std::string DescribeGallery(const v1::Gallery& gallery);
std::string DescribeTokenLimits(const v1::Token& token);
// Such as: display_name "A" -> "B", labels.lab "yes" -> none.
std::string DescribeChanges(const google::protobuf::RepeatedPtrField<v1::FieldChange>& changes);

// One line each.
std::string DescribeEvent(const v1::AuditEvent& event);
std::string EventCsvHeader();
std::string EventAsCsv(const v1::AuditEvent& event);

}  // namespace lintel::cli
