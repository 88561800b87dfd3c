#include "tools/bench/stores.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "core/access/tokens.h"
#include "core/people/galleries.h"
#include "core/site/codec.h"
#include "core/site/data_folder.h"
#include "tools/bench/inputs.h"

namespace lintel::bench {
namespace {

constexpr size_t kPeoplePerWrite = 20'000;

// As at a real site, ids are not in order, and names are too long for the small-string buffer.
PersonRecord GeneratedPerson(size_t index, Time now) {
  const std::string id = fmt::format("{:010}", static_cast<uint32_t>(index * 2'654'435'761U));
  PersonRecord record{.person = {.id = id,
                                 .details = {.display_name = "Generated " + id},
                                 .create_time = now,
                                 .photos = {{Sha256(id), now}}}};
  static const std::string recipe = DefaultReader().Recipe();
  record.SetTemplate(0, recipe, Generated(index));
  return record;
}

absl::Status AddPeople(Edit& edit, size_t first, size_t end, const Describer& describe) {
  ASSIGN_OR_RETURN(const auto gallery, edit.state.FindServingGallery(kDefaultGallery));
  RETURN_IF_ERROR(AdmitTemplates(edit, *gallery, {DefaultReader().Recipe()}, end - first));
  for (size_t i = first; i < end; ++i) {
    PersonRecord record = GeneratedPerson(i, edit.now);
    if (describe) describe(i, record.person);
    RETURN_IF_ERROR(edit.store.Add(RecordKind::kPerson, gallery->number, Encode(record)).status());
  }
  return absl::OkStatus();
}

}  // namespace

void FillStore(const std::filesystem::path& folder, size_t people, const Describer& describe) {
  DataFolder data(folder);
  KeyRing keys(data.key_file());
  Must(data.Claim());
  if (std::filesystem::exists(data.store_file())) {
    throw std::runtime_error(folder.string() + " has a store already. Give a new folder.");
  }
  Must(data.CreateStoreIfAbsent(keys));
  const auto engine = Must(Engine::Open(Must(data.OpenStore()), keys, Models(), {}));
  Must(EnsureDefaultGallery(*engine));
  Must(EnsureAdminToken(*engine, data.admin_token_file()));
  for (size_t first = 0; first < people; first += kPeoplePerWrite) {
    const size_t end = std::min(people, first + kPeoplePerWrite);
    Must(engine->Write({}, [&](Edit& edit) { return AddPeople(edit, first, end, describe); }));
  }
  Must(engine->PrepareToStop());
}

void AddOldEvents(const std::filesystem::path& folder, size_t events) {
  DataFolder data(folder);
  KeyRing keys(data.key_file());
  Must(data.Claim());
  const auto engine = Must(Engine::Open(Must(data.OpenStore()), keys, Models(), {}));
  Must(engine->Write({}, [&](Edit& edit) {
    for (size_t i = 0; i < events; ++i) {
      RETURN_IF_ERROR(edit.store.Audit({.id = NewEventId(),
                                        .time = edit.now - std::chrono::years(1) + Duration(i),
                                        .action = Action::kIdentify,
                                        .token = static_cast<RecordNumber>(1 + i % 20),
                                        .subject = static_cast<RecordNumber>(100 + i % 1000),
                                        .decision = Decision::kMatch}));
    }
    return absl::OkStatus();
  }));
  Must(engine->PrepareToStop());
}

double TimeReading(const std::filesystem::path& folder) {
  const auto start = std::chrono::steady_clock::now();
  const DataFolder data(folder);
  KeyRing keys(data.key_file());
  Must(Transaction::Read(*Must(data.OpenStore()), keys, [](Transaction& store) {
    return store.ReadChanges(0, [](const Change&) { return absl::OkStatus(); });
  }));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace lintel::bench
