#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/types.h"

namespace lintel {

struct Query {
  // One template, or the frames of one approach. A person's score is the mean over them.
  std::span<const Template> probes;
  // The share of strangers' queries that may end in a match.
  double false_accept_rate = 0.001;
  // In Verify, who the probe claims to be; otherwise 0.
  RecordNumber claimed = 0;
  // How many candidates the caller wants to see. It never changes the first two.
  size_t candidates = 2;
  // How poor the newest probe's picture is; see core/face/gates.h.
  double degradation = 0;
};

struct Candidate {
  RecordNumber person = 0;
  double score = 0;
};

struct Ranking {
  // Best first: max(2, Query::candidates) people, or everyone if there are fewer.
  std::vector<Candidate> candidates;
  // A match needs a score above this. Infinite while the gallery is too small to tell.
  double threshold = std::numeric_limits<double>::infinity();
  // The lead over the runner-up below which two people are too close to call.
  double margin = 0;
};

// A model at one moment. Immutable, safe on any thread, and free to outlive its model.
class ModelSnapshot {
 public:
  virtual ~ModelSnapshot() = default;

  // Depends on the templates held and on the query alone, not on the order of past changes.
  virtual Ranking Rank(const Query& query) const = 0;

  // False if the next Rank has to fit the model first, which takes seconds.
  virtual bool IsFitted() const { return true; }

  // Whether `face` is clearly not the enrolled person whose templates are `own`, after discounting
  // what all faces in the gallery have in common. Always false for a model with no calibration.
  virtual bool IsAnotherPerson(const Template& /*face*/, std::span<const Template> /*own*/) const {
    return false;
  }
};

// A gallery's model. One thread at a time changes it; searches use snapshots.
//
// Changes cannot fail, because they are committed before they come here: the caller checks Room()
// first, and passes finite templates of the model's size. A model may put off work until
// Snapshot(), so that start-up is one batch fit and a single write is one increment.
class Model {
 public:
  virtual ~Model() = default;

  // Adds the person, or gives them this new, whole, non-empty list of templates.
  virtual void SetPerson(RecordNumber person, std::span<const Template> templates) = 0;
  virtual void RemovePerson(RecordNumber person) = 0;

  // Learns the differences between two or more images of one subject as "not identity".
  virtual void AddGeneric(RecordNumber subject, std::span<const Template> images) = 0;
  virtual void RemoveGeneric(RecordNumber subject) = 0;

  // How many more templates, of people or generic subjects, fit within the model's size limit.
  virtual size_t Room() const = 0;

  virtual std::shared_ptr<const ModelSnapshot> Snapshot() = 0;
};

}  // namespace lintel
