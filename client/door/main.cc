#include <CLI/CLI.hpp>
#include <grpc/support/log.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "client/door/check.h"
#include "client/door/config.h"
#include "client/door/run_doors.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

constexpr int kSomethingIsWrong = 1;
constexpr int kError = 2;

void AddSettings(CLI::App& app, Settings& flags) {
  for (const SettingHelp& setting : AllSettings()) {
    const auto store = [&flags, key = setting.key](const std::string& text) { flags[key] = text; };
    CLI::Option* option =
        app.add_option_function<std::string>("--" + setting.key, store, setting.help);
    if (setting.value.empty()) option->expected(0);
    option->type_name(setting.value);
  }
}

absl::StatusOr<int> Check(const Config& config, const std::string& name,
                          const CheckOptions& options) {
  const auto door = name.empty() && config.doors.size() == 1
                        ? config.doors.begin()
                        : std::ranges::find(config.doors, name, &DoorConfig::name);
  if (door == config.doors.end()) {
    return absl::InvalidArgumentError("Name one of the doors, as in `lintel-door check " +
                                      config.doors[0].name + "`.");
  }
  ASSIGN_OR_RETURN(const bool fine, CheckDoor(*door, options));
  return fine ? EXIT_SUCCESS : kSomethingIsWrong;
}

absl::StatusOr<int> Main(int argc, char** argv) {
  CLI::App app("Watches a door's camera, and unlocks for those whom a Lintel server admits.",
               "lintel-door");
  app.fallthrough()->set_version_flag("--version", LINTEL_VERSION);
  app.get_formatter()->column_width(36);
  std::optional<std::string> file;
  app.add_option("--config", file, "Doors as [sections], whose keys are the flags below")
      ->type_name("FILE");
  Settings flags;
  AddSettings(app, flags);

  CLI::App* check = app.add_subcommand(
      "check",
      "Says what is wrong with a door's camera, and saves a frame. Exit code 1 if any is.");
  check->footer("It also takes the options of `lintel-door --help`.");
  std::string name;
  CheckOptions options;
  check->add_option("door", name, "Which door of the config file");
  check->add_option("--output", options.output, "The JPEG to save. Default: check.jpg");
  check->add_option("--seconds", options.seconds, "How long to wait for a face. Default: 10")
      ->check(CLI::Range(0, 600));
  CLI::Option* pulse = check->add_flag("--pulse", options.pulse, "Unlock the door once");
  check->add_option("--card", options.card, "The card that a pulse shows to an OSDP panel")
      ->needs(pulse);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    // Quotes an unknown argument only up to its "=" or ":", since the rest may be a password.
    const std::vector<std::string> unknown = app.remaining(true);
    std::string what = error.what();
    if (!unknown.empty()) {
      what = "Did not expect \"" + unknown[0].substr(0, unknown[0].find_first_of("=:")) + "\"";
    }
    return absl::InvalidArgumentError(what + ". See `lintel-door --help`.");
  }
  ASSIGN_OR_RETURN(const Config config, LoadConfig(flags, file));
  if (check->parsed()) return Check(config, name, options);
  RETURN_IF_ERROR(RunDoors(config));
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace lintel::door

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  // libav would send a camera's password through the proxy.
  unsetenv("http_proxy");  // NOLINT(concurrency-mt-unsafe): no other thread has started.
  // Silences gRPC's log. Our own errors include its messages.
  gpr_set_log_function([](gpr_log_func_args* /*line*/) {});
  absl::StatusOr<int> code;
  try {
    code = lintel::door::Main(argc, argv);
  } catch (const std::exception& error) {
    code = absl::InternalError(error.what());
  }
  if (code.ok()) return *code;
  const std::string message = lintel::Printable(std::string(code.status().message()));
  std::fprintf(stderr, "lintel-door: %s\n", message.c_str());
  return lintel::door::kError;
}
