// lintel-eval: measures Lintel's core on folders of photos. docs/evaluation.md is its manual.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "core/model/quad_tree/random_quad_tree.h"
#include "tools/eval/calibrate/calibrate.h"
#include "tools/eval/closed_set.h"
#include "tools/eval/door.h"
#include "tools/eval/methods.h"
#include "tools/eval/protocols.h"
#include "tools/eval/site_trial.h"

namespace lintel::eval {
namespace {

struct Arguments {
  EvalSettings settings;
  std::string json;
  std::string html;

  std::string folder;
  std::string generic;  // A folder, or for `lists` a list.
  int generic_people = 0;
  DoorPlan door;
  int liveness = 0;  // Above 0 if it is asked for, and below if it is declined.
  SiteFolders site;
  CalibrationPlan calibration;
  ClosedSetPlan closed_set;
  std::string gallery_list;
  ListFormat list_format;
  std::vector<std::string> protocols;
};

template <typename Map>
std::vector<std::string> KeysOf(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

// A list is written with commas, so that it cannot swallow the folder after it.
template <typename T>
CLI::Option* AddList(CLI::App& command, const char* name, std::vector<T>& values,
                     const char* help) {
  return command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
}

CLI::App& AddCommand(CLI::App& app, const char* name, const char* help, Arguments& args) {
  // Check the output folder now, and not at the end of a long run.
  const auto in_a_folder = [](const std::string& file) {
    return CLI::ExistingDirectory((std::filesystem::path(file).parent_path() / ".").string());
  };
  CLI::App& command = *app.add_subcommand(name, help);
  EvalSettings& settings = args.settings;
  command.add_option("--json", args.json, "Write the results to this file")->check(in_a_folder);
  command.add_option("--report", args.html, "Write an HTML report to this file")
      ->check(in_a_folder);
  command.add_option("--seed", settings.seed, "Of the splits and the trees");
  command.add_option("--threads", settings.threads, "For reading photos")->check(CLI::Range(1, 64));
  return command;
}

void AddTreeOptions(CLI::App& command, EvalSettings& settings) {
  command.add_option("--trees", settings.quad_tree.trees, "The ensembles' L");
  command.add_option("--alpha", settings.quad_tree.alpha, "The quad-trees' alpha");
  command.add_option("--split-threshold", settings.quad_tree.split_threshold, "The quad-trees' Tv");
}

void AddSplitsOption(CLI::App& command, Arguments& args) {
  command.add_option("--splits", args.settings.splits, "Random draws to average over")
      ->check(CLI::Range(1, 1000));
}

void AddFeatureOptions(CLI::App& command, EvalSettings& settings,
                       const std::vector<std::string>& names) {
  AddList(command, "--features", settings.features, "One or more")->check(CLI::IsMember(names));
  command.add_flag("--aligned", settings.aligned, "The files are ready face crops");
  command.add_option("--embedder", settings.embedder, "A manifest in the models folder");
  command.add_option("--models", settings.models, "The folder of neural models");
  AddTreeOptions(command, settings);
}

void AddFolderOptions(CLI::App& command, Arguments& args) {
  command.add_option("folder", args.folder, "Holds <person>/<photo>")->required();
  AddSplitsOption(command, args);
  auto* other =
      command.add_option("--generic", args.generic, "Learn from the people of this folder");
  command.add_option("--generic-people", args.generic_people, "Or from the first so many people")
      ->check(CLI::Range(0, 10'000))
      ->excludes(other);
}

void AddRankingOptions(CLI::App& command, Arguments& args) {
  AddFeatureOptions(command, args.settings, KeysOf(FeatureNames()));
  AddList(command, "--methods", args.closed_set.methods,
          "Default: lrc-1, lra and, if it can, lra-gl")
      ->default_str("")
      ->check(CLI::IsMember(KeysOf(RankingMethods())));
  command.add_flag("--increments", args.closed_set.increments, "Compare incremental and batch LRA");
}

void DefineDoor(CLI::App& app, Arguments& args) {
  CLI::App& door = AddCommand(app, "door", "Who a door would admit: members, and strangers", args);
  AddFolderOptions(door, args);
  AddFeatureOptions(door, args.settings, {"embedding", "lbp", "gabor", "pixel"});
  AddList(door, "--sizes", args.door.sizes, "People to enrol. Default: 1, 2, 5 ... half of them")
      ->default_str("")
      ->check(CLI::Range(1, 20'000));
  door.add_option("--photos", args.door.photos, "To enrol of each person")
      ->check(CLI::Range(1, 1000));
  door.add_option("--rate", args.door.rate, "The gallery's max_false_accept_rate");
  auto* badges = door.add_option("--badges", args.site.badges,
                                 "Enrol this folder's <person>.jpg or <person>/<photo>, and try "
                                 "every photo of `folder` as a frame from the door")
                     ->excludes("--sizes", "--photos", "--splits", "--generic-people");
  door.add_option("--prints", args.site.prints, "Frames of held-up prints, from the same camera")
      ->needs(badges);
  door.add_flag("--liveness,!--no-liveness", args.liveness,
                "Check that visitors are live. Default: with --badges")
      ->default_str("");
  door.add_flag_callback(
      "--quad-tree", [&] { args.door.method = Method::kRandomQuadTree; },
      "Rank by the Random Quad-Tree ensemble");
}

void DefineCalibrate(CLI::App& app, Arguments& args) {
  CLI::App& command =
      AddCommand(app, "calibrate", "Fit an embedder's thresholds, and write its manifest", args);
  CalibrationPlan& plan = args.calibration;
  command.add_option("manifest", plan.manifest, "The embedder's, such as models/mine.json")
      ->required();
  command.add_option("sets", plan.fitted_sets, "Folders of <person>/<photo> to fit on")
      ->default_str("")
      ->required();
  command.add_option("--check", plan.held_out_sets, "Such folders to hold out, and report on")
      ->default_str("");
  AddList(command, "--leave-out", plan.people_left_out, "People who are filed under two names")
      ->default_str("");
  command.add_option("--models", args.settings.models, "Where the embedder is installed");
}

void DefineCommands(CLI::App& app, Arguments& args) {
  DefineDoor(app, args);
  DefineCalibrate(app, args);

  CLI::App& rank = AddCommand(app, "rank", "Rank-1 among enrolled people, on random splits", args);
  AddFolderOptions(rank, args);
  AddRankingOptions(rank, args);
  AddList(rank, "--photos", args.closed_set.photos, "To enrol of each person: one or more numbers")
      ->check(CLI::Range(1, 1000));

  CLI::App& lists = AddCommand(app, "lists", "Rank-1 on listed files, as for FERET or AR", args);
  AddRankingOptions(lists, args);
  lists.add_option("--gallery", args.gallery_list, "A text file with a path a line")->required();
  lists.add_option("--probes", args.closed_set.probe_lists, "One or more such files")
      ->default_str("")
      ->required();
  lists.add_option("--generic", args.generic, "Such a file of generic photos");
  lists.add_option("--root", args.list_format.root, "Where paths start. Default: at each list");
  lists
      .add_option("--person-prefix", args.list_format.person_prefix,
                  "The person is so many characters of the file's name, and not its folder")
      ->check(CLI::Range(0, 255));

  CLI::App& protocol = AddCommand(app, "protocol", "The papers' experiments, by name", args);
  AddSplitsOption(protocol, args);
  AddTreeOptions(protocol, args.settings);
  protocol.add_option("--data", args.folder, "Holds yaleb, yaleb32, pie32 or orl32")->required();
  protocol.add_option("names", args.protocols, "Default: all")
      ->default_str("")
      ->check(CLI::IsMember(ProtocolNames()));
}

absl::Status RunLists(Arguments& args, Report& report) {
  PhotoList list;
  RETURN_IF_ERROR(AddListFile(args.gallery_list, Role::kGallery, args.list_format, list));
  for (const std::string& probes : args.closed_set.probe_lists) {
    if (std::ranges::count(args.closed_set.probe_lists, probes) > 1) {
      return InvalidArgument("LIST_INVALID", fmt::format("--probes has {} twice.", Quoted(probes)));
    }
    RETURN_IF_ERROR(AddListFile(probes, Role::kProbe, args.list_format, list));
  }
  if (!args.generic.empty()) {
    RETURN_IF_ERROR(AddListFile(args.generic, Role::kGeneric, args.list_format, list));
  }
  RETURN_IF_ERROR(CheckProbes(list));
  return RunClosedSet(args.gallery_list, std::move(list), args.closed_set, args.settings, report);
}

absl::Status RunCommand(const std::string& command, Arguments& args, Report& report) {
  if (command == "lists") return RunLists(args, report);
  if (command == "calibrate") return RunCalibration(args.calibration, args.settings, report);
  if (command == "protocol") {
    for (const std::string& name : args.protocols.empty() ? ProtocolNames() : args.protocols) {
      RETURN_IF_ERROR(RunProtocol(name, args.folder, args.settings, report));
    }
    return absl::OkStatus();
  }
  PhotoList list;
  const bool at_a_site = !args.site.badges.empty();
  if (!at_a_site) {
    RETURN_IF_ERROR(AddFolder(args.folder, Role::kDrawn, list));
    RETURN_IF_ERROR(MakeFirstPeopleGeneric(args.generic_people, list));
  }
  if (!args.generic.empty()) RETURN_IF_ERROR(AddFolder(args.generic, Role::kGeneric, list));
  args.door.liveness = args.liveness == 0 ? at_a_site : args.liveness > 0;
  if (at_a_site) {
    args.site.frames = args.folder;
    return RunSiteTrial(args.site, std::move(list), args.door, args.settings, report);
  }
  if (command == "door")
    return RunDoor(args.folder, std::move(list), args.door, args.settings, report);
  return RunClosedSet(args.folder, std::move(list), args.closed_set, args.settings, report);
}

absl::Status Evaluate(const std::string& command, Arguments& args) {
  args.settings.quad_tree.seed = args.settings.seed;
  RETURN_IF_ERROR(Validate(args.settings.quad_tree));
  Report report(args.settings);
  RETURN_IF_ERROR(RunCommand(command, args, report));
  if (!args.json.empty()) RETURN_IF_ERROR(report.WriteJson(args.json));
  if (!args.html.empty()) RETURN_IF_ERROR(report.WriteHtml(args.html));
  return absl::OkStatus();
}

int EvalMain(int argc, char** argv) {
  Arguments args;
  args.settings.threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  args.settings.models = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                         "share/lintel/models";
  CLI::App app("Measures Lintel on folders of photos, with no server.", "lintel-eval");
  app.set_version_flag("--version", LINTEL_VERSION);
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  DefineCommands(app, args);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = Evaluate(app.get_subcommands()[0]->get_name(), args);
  if (status.ok()) return 0;
  fmt::print(stderr, "lintel-eval: {} [{}]\n", std::string(status.message()), ReasonOf(status));
  return 1;
}

}  // namespace
}  // namespace lintel::eval

int main(int argc, char** argv) {
  try {
    return lintel::eval::EvalMain(argc, argv);
  } catch (const std::exception& error) {  // Out of memory, or a folder that failed mid-way.
    std::fprintf(stderr, "lintel-eval: %s\n", error.what());
    return 1;
  }
}
