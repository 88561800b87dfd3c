#include "client/cli/run.h"

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <grpc/support/log.h>

#include <cstdlib>
#include <filesystem>
#include <span>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/dates.h"
#include "client/cli/files.h"
#include "core/base/error.h"
#include "core/sheet/text.h"

namespace lintel::cli {
namespace {

constexpr size_t kMaxTokenFileBytes = 4096;

struct Globals {
  client::Options options;
  std::string token_file;
  std::string timeout = "30";
  std::string gallery;
  bool json = false;
};

void AddGlobals(CLI::App& app, Globals& globals) {
  const auto text = [&](const char* name, const char* type, const char* variable,
                        std::string& value, const char* help) {
    app.add_option(name, value, help)->type_name(type)->envname(variable)->take_last();
  };
  text("--server", "HOST:PORT", "LINTEL_SERVER_ADDRESS", globals.options.address,
       "Default: 127.0.0.1:50051");
  app.add_option(
         "--token-file", globals.token_file,
         "Default: the token in $LINTEL_TOKEN, else $LINTEL_TOKEN_FILE, else data/admin.token")
      ->type_name("FILE")
      ->take_last();
  text("--gallery", "ID", "LINTEL_GALLERY", globals.gallery, "Default: default");
  text("--ca", "FILE", "LINTEL_CA", globals.options.ca_file, "Speak TLS and trust this CA");
  text("--pin", "FILE", "LINTEL_PIN", globals.options.pinned_cert_file,
       "Speak TLS and accept only this very certificate");
  text("--cert", "FILE", "LINTEL_CERT", globals.options.cert_file, "A client certificate");
  text("--key", "FILE", "LINTEL_KEY", globals.options.key_file, "The client certificate's key");
  text("--timeout", "SECONDS", "LINTEL_TIMEOUT", globals.timeout, "For each call. Default: 30");
  app.add_flag("--plaintext", globals.options.plaintext, "No TLS, even to another machine")
      ->envname("LINTEL_PLAINTEXT");
  app.add_flag("--json", globals.json, "Print JSON, one reply a line")->envname("LINTEL_JSON");
}

std::string Environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

absl::StatusOr<std::string> FindToken(std::string file) {
  if (file.empty()) {
    if (std::string token = Environment("LINTEL_TOKEN"); !token.empty()) return token;
    file = Environment("LINTEL_TOKEN_FILE");
  }
  const auto bytes = ReadBytes(file.empty() ? "data/admin.token" : file, kMaxTokenFileBytes);
  if (bytes.ok()) return DecodeText(*bytes, "utf-8").value_or("");
  return InvalidArgument(
      "NO_TOKEN", fmt::format("{} A token is needed: give --token-file or set LINTEL_TOKEN. A "
                              "server's first start writes admin.token to its data folder.",
                              std::string(bytes.status().message())));
}

Outcome Perform(Globals globals, const Invocation& chosen) {
  double seconds = 0;
  const bool has_no_unit = absl::SimpleAtod(globals.timeout, &seconds);
  ASSIGN_OR_RETURN(globals.options.timeout,
                   ParseDuration(globals.timeout + (has_no_unit ? "s" : "")));
  ASSIGN_OR_RETURN(globals.options.token, FindToken(globals.token_file));
  absl::StripAsciiWhitespace(&globals.options.token);
  ASSIGN_OR_RETURN(const client::Client client, client::Client::Create(globals.options));
  if (!chosen.relative_times.empty()) {
    ASSIGN_OR_RETURN(const v1::GetServerInfoResponse server, client.GetServerInfo({}));
    if (!server.has_time()) {
      return FailedPrecondition("SERVER_TOO_OLD",
                                "This server does not tell its time. Upgrade it, or give a date.");
    }
    for (const auto& fill_in : chosen.relative_times) RETURN_IF_ERROR(fill_in(server));
  }
  return chosen.action(Session{client, globals.options, globals.gallery, globals.json});
}

// CLI11 says only that a subcommand is required when one is misspelt.
absl::Status UsageError(const CLI::App& app, const CLI::ParseError& error) {
  std::string command = "lintel";
  for (const CLI::App* level = &app; !level->get_subcommands().empty();) {
    level = level->get_subcommands().front();
    command += " " + level->get_name();
  }
  const std::vector<std::string> unknown = app.remaining(true);
  const std::string what =
      unknown.empty() ? error.what() : fmt::format("Did not expect \"{}\"", unknown.front());
  return InvalidArgument("USAGE", fmt::format("{}. See `{} --help`.",
                                              std::string(absl::StripSuffix(what, ".")), command));
}

Outcome ParseAndPerform(std::span<char*> arguments, Globals& globals) {
  CLI::App app("Talks to a Lintel server. Exit code: 0 match or success, 1 refusal, 2 error.",
               "lintel");
  app.fallthrough()->require_subcommand(1)->set_version_flag("--version", LINTEL_VERSION);
  app.footer("Every command takes the options of `lintel --help`, before or after its name.");
  app.get_formatter()->column_width(36);
  AddGlobals(app, globals);
  Invocation chosen;
  const Command root(app, chosen);
  AddIdentifyCommands(root);
  AddPersonCommands(root);
  AddRefusedCommands(root);
  AddGenericCommands(root);
  AddImportCommand(root);
  AddGalleryCommands(root);
  AddTokenCommands(root);
  AddRuleCommands(root);
  AddAuditCommands(root);
  AddReplayCommand(root);
  AddAdminCommands(root);
  AddBenchCommand(root);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& help) {
    app.exit(help);
    return Exit::kSuccess;
  } catch (const CLI::ParseError& error) {
    globals.json |= app.count("--json") > 0;
    return UsageError(app, error);
  }
  // A door script's unset variable must not select the default token, which is the admin's and is
  // bound by no door's rules.
  if (app.count("--token-file") > 0 && globals.token_file.empty()) {
    return InvalidArgument("USAGE", "--token-file is empty. Name the file that holds the token.");
  }
  for (const char* argument : arguments) {
    if (std::error_code absent; !IsUtf8(argument) && !std::filesystem::exists(argument, absent)) {
      return InvalidArgument(
          "USAGE", fmt::format("\"{}\" is not UTF-8. Set your terminal to UTF-8.", argument));
    }
  }
  return Perform(globals, chosen);
}

}  // namespace

int Run(int argc, char** argv) {
  // Silences gRPC's log. Our own errors include its messages.
  gpr_set_log_function([](gpr_log_func_args* /*line*/) {});
  Globals globals;
  Outcome outcome;
  try {
    outcome = ParseAndPerform({argv, static_cast<size_t>(argc)}, globals);
  } catch (const std::exception& error) {
    outcome = absl::InternalError(error.what());
  }
  if (outcome.ok() && std::ferror(stdout) != 0) {
    outcome = DataLoss("CANNOT_WRITE", "The command ran, but its output could not be written.");
  }
  if (!outcome.ok()) ShowError(outcome.status(), globals.json);
  return static_cast<int>(outcome.value_or(Exit::kError));
}

}  // namespace lintel::cli
