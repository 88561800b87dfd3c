#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/map.h>
#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/dates.h"
#include "client/cli/session.h"

namespace CLI {
class App;
}

namespace lintel::cli {

using Action = std::function<Outcome(const Session&)>;
using LabelMap = google::protobuf::Map<std::string, std::string>;

// The result of parsing the command line.
struct Invocation {
  Action action;
  // Each fills in a time such as "now" from the server's clock, before the action runs.
  std::vector<std::function<absl::Status(const v1::GetServerInfoResponse&)>> relative_times;
};

// Which way a length of time, such as 8h, counts from now.
enum class Tense { kFuture, kPast };

// Declares a subcommand's arguments in the API's types. A name without dashes is a positional
// argument, and is required.
class Command {
 public:
  using Parser = std::function<absl::Status(const std::string&)>;

  // Parsing stores the selected subcommand in `chosen`.
  Command(CLI::App& app, Invocation& chosen) : app_(&app), chosen_(&chosen) {}

  // A subcommand that only holds others, as `lintel person` does.
  Command Group(const char* name, const char* help) const;
  Command Add(const char* name, const char* help, Action action) const;

  // Adds a subcommand, and returns it with the `Arguments` that `run` will get. Declare options
  // that write into them. They live as long as the CLI::App.
  template <typename Arguments>
  std::pair<Command, Arguments&> Add(const char* name, const char* help,
                                     Outcome (*run)(const Session&, Arguments&)) const {
    const auto arguments = std::make_shared<Arguments>();
    return {Add(name, help, [=](const Session& session) { return run(session, *arguments); }),
            *arguments};
  }

  // `type` stands for the value in the help. An error from `parse` is a usage error.
  void Value(const char* name, const std::string& type, const char* help,
             const Parser& parse) const;
  // The same, for an option that may be repeated.
  void Values(const char* name, const char* type, const char* help, const Parser& parse_each) const;

  void Flag(const char* name, const char* help, const std::function<void()>& set) const;
  // Refuses an empty value.
  void Text(const char* name, const char* help, std::string* text) const;
  // These two declare positional arguments that may be left out.
  void OptionalText(const char* name, const char* help, std::string* text) const;
  void OptionalTexts(const char* name, const char* help,
                     google::protobuf::RepeatedPtrField<std::string>* texts) const;
  void Files(const char* name, const char* help, std::vector<std::string>* files) const;
  void Texts(const char* name, const char* type, const char* help,
             google::protobuf::RepeatedPtrField<std::string>* texts) const;
  void Labels(const char* name, const char* help, LabelMap* labels) const;
  void Integer(const char* name, const char* help, int64_t least, int64_t most,
               const std::function<void(int64_t)>& set) const;
  void Real(const char* name, const char* help, const std::function<void(double)>& set) const;
  // A date, "now", "today", or a length of time.
  void Time(const char* name, const char* help, DayEdge edge,
            const std::function<google::protobuf::Timestamp*()>& field,
            Tense tense = Tense::kFuture) const;
  // One of an enum's values, spelt as EnumWord does.
  void Choice(const char* name, const char* help, const google::protobuf::EnumDescriptor* choices,
              const std::function<void(int)>& set, bool repeatable = false) const;

  // Of these options, which are declared already, at most one may be given.
  void OneOf(const std::vector<std::string>& names) const;

 private:
  CLI::App* app_;
  Invocation* chosen_;
};

}  // namespace lintel::cli
