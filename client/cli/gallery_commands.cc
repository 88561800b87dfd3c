#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <limits>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

Outcome CreateGallery(const Session& session, v1::CreateGalleryRequest& request) {
  return session.ShowReply(session.client.CreateGallery(request), [&](const auto&) {
    return fmt::format("Created gallery {0}. Use it with --gallery {0}.",
                       Printable(request.gallery_id()));
  });
}

Outcome GetGallery(const Session& session, v1::GetGalleryRequest& request) {
  if (request.gallery_id().empty()) request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.GetGallery(request),
                           [](const auto& reply) { return DescribeGallery(reply.gallery()); });
}

Outcome ListGalleries(const Session& session) {
  return session.ShowReply(
      session.ListAll(&client::Client::ListGalleries, {}), [](const auto& reply) {
        Rows rows = {{"ID", "PEOPLE", "FEATURES", "METHOD", "LIVENESS", "STRANGER RATE", "STATE"}};
        for (const v1::Gallery& gallery : reply.galleries()) {
          const v1::GalleryOptions& options = gallery.options();
          rows.push_back({gallery.gallery_id(), std::to_string(gallery.person_count()),
                          EnumWord(options.features()), EnumWord(options.method()),
                          EnumWord(options.liveness()),
                          fmt::to_string(options.max_false_accept_rate()),
                          gallery.problem().empty() ? "serving" : gallery.problem()});
        }
        return Tabulate(rows);
      });
}

Outcome UpdateGallery(const Session& session, v1::UpdateGalleryRequest& request) {
  if (request.update_mask().paths().empty())
    return InvalidArgument("USAGE", "Say what to change. See `lintel gallery update --help`.");
  return session.ShowReply(session.client.UpdateGallery(request), [&](const auto&) {
    return "Updated gallery " + Printable(request.gallery_id()) + ".";
  });
}

Outcome DeleteGallery(const Session& session, v1::DeleteGalleryRequest& request) {
  return session.ShowReply(session.client.DeleteGallery(request), [&](const auto&) {
    return "Erased gallery " + Printable(request.gallery_id()) + ".";
  });
}

Outcome UpgradeGallery(const Session& session, v1::UpgradeGalleryRequest& request) {
  if (request.step_case() == v1::UpgradeGalleryRequest::STEP_NOT_SET) {
    return InvalidArgument("USAGE",
                           "Give --embedder NAME to begin, and later --finish or --cancel.");
  }
  const std::string id = Printable(request.gallery_id());
  return session.ShowReply(session.client.UpgradeGallery(request), [&](const auto& reply) {
    if (request.has_embedder()) {
      return fmt::format(
          "Upgrading {0} to {1}. Doors go on as before. Import or enrol everybody's photos again;\n"
          "`lintel gallery get {0}` shows who is left. Then run `lintel gallery upgrade {0} "
          "--finish`.",
          id, Printable(request.embedder()));
    }
    std::string text =
        request.finish()
            ? fmt::format("Upgraded {}, and erased the old templates.", id)
            : fmt::format("Cancelled the upgrade of {}, and erased the new templates.", id);
    if (reply.people_without_photo() > 0) {
      text += fmt::format("\n{} left with no photo: see `lintel person list`.",
                          Count(reply.people_without_photo(), "person is", "people are"));
    }
    if (!reply.dropped_subject_ids().empty()) {
      text += fmt::format("\nDropped the generic subjects {}. Add them again from their photos.",
                          fmt::join(reply.dropped_subject_ids(), ", "));
    }
    return text;
  });
}

// The options that both `create` and `update` take. `given` is called with the field name of each
// option that the user gives.
void AddSettings(const Command& command, v1::GalleryOptions* options,
                 const std::function<void(const char*)>& given) {
  command.Choice("--liveness", "Whether prints are refused. Default: required",
                 v1::Liveness_descriptor(), [=](int value) {
                   options->set_liveness(static_cast<v1::Liveness>(value));
                   given("liveness");
                 });
  command.Value("--max-false-accept-rate", "X",
                "The share of strangers who may be admitted. Default: 0.001",
                [=](const std::string& text) {
                  // On the wire, 0 would mean the default.
                  double rate = 0;
                  if (!absl::SimpleAtod(text, &rate) || !(rate > 0))
                    return InvalidArgument("USAGE", "give a share above 0, such as 0.001");
                  options->set_max_false_accept_rate(rate);
                  given("max_false_accept_rate");
                  return absl::OkStatus();
                });
  command.Value("--erase-expired-after", "TIME",
                "Erase people this long after they expire, such as 30d. Default: never",
                [=](const std::string& text) {
                  given("erase_expired_after");
                  if (text == "never") return absl::OkStatus();
                  ASSIGN_OR_RETURN(const absl::Duration delay, ParseDuration(text));
                  options->mutable_erase_expired_after()->set_seconds(absl::ToInt64Seconds(delay));
                  return absl::OkStatus();
                });
}

void AddCreateCommand(const Command& galleries) {
  const auto [command, request] = galleries.Add("create", "Create a gallery", CreateGallery);
  v1::GalleryOptions* options = request.mutable_options();
  command.Text("id", "A gallery's id", request.mutable_gallery_id());
  command.Choice("--features", "Default: embedding", v1::Features_descriptor(),
                 [=](int value) { options->set_features(static_cast<v1::Features>(value)); });
  command.Text("--embedder", "One that `lintel info` lists", options->mutable_embedder());
  command.Choice("--method", "Default: lra", v1::Method_descriptor(),
                 [=](int value) { options->set_method(static_cast<v1::Method>(value)); });
  command.Choice("--input", "Whole photos (the default), or face crops", v1::Input_descriptor(),
                 [=](int value) { options->set_input(static_cast<v1::Input>(value)); });
  AddSettings(command, options, [](const char* /*field*/) {});
  command.Integer("--trees", "Random Quad-Tree: L. Default: 20", 1, 64,
                  [=](int trees) { options->mutable_quad_tree()->set_trees(trees); });
  command.Real("--alpha", "Random Quad-Tree: the random matrix's weight. Default: 0.5",
               [=](double alpha) { options->mutable_quad_tree()->set_alpha(alpha); });
  command.Real("--split-threshold", "Random Quad-Tree: Tv. Default: 0.5",
               [=](double value) { options->mutable_quad_tree()->set_split_threshold(value); });
  command.Integer("--seed", "Random Quad-Tree. Default: 0", 0, std::numeric_limits<int64_t>::max(),
                  [=](int64_t seed) { options->mutable_quad_tree()->set_seed(seed); });
}

void AddUpgradeCommand(const Command& galleries) {
  const auto [command, request] =
      galleries.Add("upgrade", "Move a gallery to another embedder, in place", UpgradeGallery);
  command.Text("id", "A gallery's id", request.mutable_gallery_id());
  command.Value("--embedder", "NAME", "Begin, toward one that `lintel info` lists",
                [&](const std::string& name) {
                  request.set_embedder(name);
                  return absl::OkStatus();
                });
  command.Flag("--finish", "Switch doors to the new templates, and erase the old",
               [&] { request.set_finish(true); });
  command.Flag("--cancel", "Erase the new templates", [&] { request.set_cancel(true); });
  command.OneOf({"--embedder", "--finish", "--cancel"});
  command.Flag("--force", "Finish although people would be locked out",
               [&] { request.set_force(true); });
}

}  // namespace

void AddGalleryCommands(const Command& root) {
  const Command galleries =
      root.Group("gallery", "Manage sets of people who are searched together");
  AddCreateCommand(galleries);
  {
    const auto [command, request] = galleries.Add("get", "Show a gallery", GetGallery);
    command.OptionalText("id", "Default: that of --gallery", request.mutable_gallery_id());
  }
  galleries.Add("list", "List the galleries", ListGalleries);
  {
    const auto [command, request] =
        galleries.Add("update", "Change a gallery's settings", UpdateGallery);
    command.Text("id", "A gallery's id", request.mutable_gallery_id());
    AddSettings(command, request.mutable_options(),
                [&](const char* field) { request.mutable_update_mask()->add_paths(field); });
  }
  {
    const auto [command, request] =
        galleries.Add("delete", "Erase a gallery for good", DeleteGallery);
    command.Text("id", "A gallery's id", request.mutable_gallery_id());
    command.Flag("--force", "Also erase the people in it", [&] { request.set_force(true); });
  }
  AddUpgradeCommand(galleries);
}

}  // namespace lintel::cli
