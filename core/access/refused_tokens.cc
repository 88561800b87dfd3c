#include "core/access/refused_tokens.h"

#include <utility>

namespace lintel {

void RefusedTokens::Record(Engine& engine, RecordNumber token, const absl::Status& refusal,
                           const std::string& rpc, const std::string& peer,
                           std::chrono::steady_clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  Allowance& allowance = allowances_[token];
  if (now >= allowance.renewed_at) {
    allowance.renewed_at = now + std::chrono::minutes(1);
    allowance.left = kEventsPerMinute;
  }
  if (allowance.left == 0) {
    ++allowance.unrecorded;
    return;
  }
  --allowance.left;
  const std::shared_ptr<const State> state = engine.state();
  AuditEvent event{.id = NewEventId(),
                   .time = engine.Now(),
                   .action = Action::kRefuseToken,
                   .token = token,
                   .revision = state->head.revision};
  SealDetails({.refusal_reason = ReasonOf(refusal),
               .rpc = rpc,
               .peer = peer,
               .unrecorded = std::exchange(allowance.unrecorded, 0)},
              state->history_key, event);
  engine.Audit(event);
}

}  // namespace lintel
