#pragma once

#include <string>
#include <vector>

#include "core/site/engine.h"

// Moving a gallery to another embedder, in place. Photos are never stored, so the new templates
// come from enrolling them again, while doors go on with the old.
namespace lintel {

// Whether finishing the upgrade now would leave the person without a template. Expired people do
// not count, unless they are suspended: a suspension needs their face to recognise them.
bool LacksUpgrade(const Person& person, Time now);

struct UpgradeProgress {
  size_t people_lacking = 0;
  std::vector<std::string> first_lacking;  // The ids of up to 100 of them.
  std::vector<RecordNumber> subjects_lacking;
};
UpgradeProgress ProgressOfUpgrade(const Gallery& gallery, Time now);

struct UpgradeStepTaken {
  int64_t revision = 0;
  // Set when an upgrade ends.
  int64_t people_without_photo = 0;
  std::vector<RecordNumber> subjects_dropped;
};

absl::StatusOr<UpgradeStepTaken> BeginUpgrade(Engine& engine, const Caller& caller,
                                              const std::string& gallery_id,
                                              const std::string& embedder);
// Each is one write, which erases the templates of the other recipe.
absl::StatusOr<UpgradeStepTaken> FinishUpgrade(Engine& engine, const Caller& caller,
                                               const std::string& gallery_id, bool force);
absl::StatusOr<UpgradeStepTaken> CancelUpgrade(Engine& engine, const Caller& caller,
                                               const std::string& gallery_id);

}  // namespace lintel
