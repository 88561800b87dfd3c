#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/store/audit_table.h"

namespace lintel {

// A WHERE clause on `audit` or `audit_hours`, with its parameters.
class AuditConditions {
 public:
  // Starts with the query's conditions on the columns that both tables have.
  explicit AuditConditions(const AuditQuery& query) {
    if (query.tokens) AddOneOf("token", *query.tokens);
    if (query.galleries) AddOneOf("gallery", *query.galleries);
    if (!query.actions.empty()) AddOneOf("action", query.actions);
    if (!query.decisions.empty()) AddOneOf("decision", query.decisions);
    if (!query.refusals.empty()) AddOneOf("refusal", query.refusals);
  }

  // `comparison` is a column and an operator, such as "time <".
  void Add(std::string_view comparison, int64_t value) {
    sql_ += fmt::format(" AND {} {}", comparison, Bind(value));
  }
  void AddPerson(RecordNumber person) {
    sql_ += fmt::format(" AND (subject = {0} OR claimed = {0})", Bind(person));
  }

  const std::string& sql() const { return sql_; }
  const std::vector<Value>& parameters() const { return parameters_; }

 private:
  std::string Bind(int64_t value) {
    parameters_.emplace_back(value);
    return fmt::format("${}", parameters_.size());
  }

  template <typename Number>
  void AddOneOf(std::string_view column, const std::vector<Number>& numbers) {
    std::string list;
    for (const Number number : numbers) {
      list += (list.empty() ? "" : ", ") + Bind(static_cast<int64_t>(number));
    }
    sql_ += fmt::format(" AND {} IN ({})", column, list.empty() ? "NULL" : list);
  }

  std::string sql_ = "TRUE";
  std::vector<Value> parameters_;
};

}  // namespace lintel
