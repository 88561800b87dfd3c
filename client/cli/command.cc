#include "client/cli/command.h"

#include <CLI/CLI.hpp>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cmath>

#include "client/cli/describe.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

CLI::Option* AddParsed(CLI::App& app, const char* name, const char* help,
                       const Command::Parser& parse) {
  const CLI::callback_t parse_all = [=](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (const absl::Status status = parse(value); !status.ok()) {
        throw CLI::ValidationError(name, std::string(status.message()));
      }
    }
    return true;
  };
  return app.add_option(name, parse_all, help)->required(name[0] != '-');
}

absl::Status Expected(const std::string& what, const std::string& value) {
  return InvalidArgument("USAGE", fmt::format("\"{}\" is not {}", value, what));
}

}  // namespace

Command Command::Group(const char* name, const char* help) const {
  return {*app_->add_subcommand(name, help)->require_subcommand(1), *chosen_};
}

Command Command::Add(const char* name, const char* help, Action action) const {
  CLI::App* command = app_->add_subcommand(name, help);
  command->callback([chosen = chosen_, action = std::move(action)] { chosen->action = action; });
  return {*command, *chosen_};
}

void Command::Value(const char* name, const std::string& type, const char* help,
                    const Parser& parse) const {
  AddParsed(*app_, name, help, parse)->type_name(type);
}

void Command::Values(const char* name, const char* type, const char* help,
                     const Parser& parse_each) const {
  // An option takes one value each time that it is given, so that it cannot swallow a file.
  AddParsed(*app_, name, help, parse_each)->type_name(type)->take_all();
}

void Command::Flag(const char* name, const char* help, const std::function<void()>& set) const {
  app_->add_flag_callback(name, set, help);
}

void Command::Text(const char* name, const char* help, std::string* text) const {
  Value(name, "TEXT", help, [=](const std::string& value) {
    *text = value;
    // The server reads an empty field as "default" or "any", which an unset shell variable must not
    // select.
    return value.empty() ? InvalidArgument("USAGE", "it is empty") : absl::OkStatus();
  });
}

void Command::OptionalText(const char* name, const char* help, std::string* text) const {
  app_->add_option(name, *text, help);
}

void Command::OptionalTexts(const char* name, const char* help,
                            google::protobuf::RepeatedPtrField<std::string>* texts) const {
  const auto set = [=](const std::vector<std::string>& given) {
    texts->Add(given.begin(), given.end());
  };
  app_->add_option_function<std::vector<std::string>>(name, set, help);
}

void Command::Files(const char* name, const char* help, std::vector<std::string>* files) const {
  app_->add_option(name, *files, help)->type_name("FILE")->required();
}

void Command::Texts(const char* name, const char* type, const char* help,
                    google::protobuf::RepeatedPtrField<std::string>* texts) const {
  Values(name, type, help, [=](const std::string& text) {
    *texts->Add() = text;
    return absl::OkStatus();
  });
}

void Command::Labels(const char* name, const char* help, LabelMap* labels) const {
  Values(name, "KEY=VALUE", help, [=](const std::string& label) {
    const size_t equals = label.find('=');
    if (equals == 0 || equals == std::string::npos) return Expected("KEY=VALUE", label);
    if (!labels->insert({label.substr(0, equals), label.substr(equals + 1)}).second) {
      return Expected("the only value of its key", label);
    }
    return absl::OkStatus();
  });
}

void Command::Integer(const char* name, const char* help, int64_t least, int64_t most,
                      const std::function<void(int64_t)>& set) const {
  Value(name, "N", help, [=](const std::string& text) {
    int64_t value = 0;
    if (!absl::SimpleAtoi(text, &value) || value < least || value > most) {
      return Expected(fmt::format("a whole number from {} to {}", least, most), text);
    }
    set(value);
    return absl::OkStatus();
  });
}

void Command::Real(const char* name, const char* help,
                   const std::function<void(double)>& set) const {
  Value(name, "X", help, [=](const std::string& text) {
    double value = 0;
    if (!absl::SimpleAtod(text, &value) || !std::isfinite(value)) return Expected("a number", text);
    set(value);
    return absl::OkStatus();
  });
}

void Command::Time(const char* name, const char* help, DayEdge edge,
                   const std::function<google::protobuf::Timestamp*()>& field, Tense tense) const {
  Value(name, "DATE", help, [=, chosen = chosen_](const std::string& text) {
    const absl::StatusOr<absl::Duration> length = ParseDuration(text == "now" ? "0s" : text);
    if (text != "today" && (!length.ok() || text == "0")) {
      ASSIGN_OR_RETURN(const absl::Time time, ParseDate(text, edge));
      *field() = ToTimestamp(time);
      return absl::OkStatus();
    }
    // A relative time is resolved later, by the server's clock. That is the one by which doors
    // open, and this machine's may be wrong.
    chosen->relative_times.emplace_back([=](const v1::GetServerInfoResponse& server) {
      const bool future = tense == Tense::kFuture;
      if (future && text == "now" && edge == DayEdge::kEnd) {
        // "Until now" must stay in the past even if the server's clock runs ahead and is later set
        // back.
        *field() = server.vouched_time();
      } else if (future && server.clock_suspect()) {
        return FailedPrecondition(
            "CLOCK_SUSPECT",
            fmt::format("The server doubts its clock, so \"{}\" has no sure meaning. Give a date, "
                        "or see `lintel info`.",
                        text));
      } else if (length.ok()) {
        *field() = ToTimestamp(FromTimestamp(server.time()) + (future ? *length : -*length));
      } else {
        *field() = edge == DayEdge::kStart ? server.day_start_time() : server.day_end_time();
      }
      return absl::OkStatus();
    });
    return absl::OkStatus();
  });
}

void Command::Choice(const char* name, const char* help,
                     const google::protobuf::EnumDescriptor* choices,
                     const std::function<void(int)>& set, bool repeatable) const {
  std::vector<std::string> words;
  for (int i = 1; i < choices->value_count(); ++i) {
    words.push_back(EnumWord(choices, choices->value(i)->number()));
  }
  const Parser parse = [=](const std::string& text) {
    for (int i = 1; i < choices->value_count(); ++i) {
      if (!absl::EqualsIgnoreCase(absl::StrReplaceAll(text, {{"_", "-"}}), words[i - 1])) continue;
      set(choices->value(i)->number());
      return absl::OkStatus();
    }
    return Expected("one of " + absl::StrJoin(words, ", "), text);
  };
  const std::string type = absl::StrJoin(words, "|");
  repeatable ? Values(name, type.c_str(), help, parse) : Value(name, type, help, parse);
}

void Command::OneOf(const std::vector<std::string>& names) const {
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t j = 0; j < i; ++j) app_->get_option(names[i])->excludes(names[j]);
  }
}

}  // namespace lintel::cli
