#include "server/runtime/fair_queue.h"

#include <algorithm>
#include <tuple>

namespace lintel {
namespace {

// How much urgent work may start ahead of a waiting normal job. Cameras that stream all day can
// fill every worker, and enrolment must still get through.
constexpr FairQueue::Span kMaxOvertaking = 15 * FairQueue::kBriefJob;
constexpr std::chrono::minutes kForgetIdleOwners(1);

bool MayBeDisplaced(const FairQueue::Job& job) { return !job.continuation; }

}  // namespace

FairQueue::Span FairQueue::Account::JobTime(TimePoint now) const {
  return running.empty() ? mean_job : std::max<Span>(mean_job, now - running.front());
}

FairQueue::FairQueue(Limits limits)
    : limits_(limits), bytes_{ByteBudget(limits.bytes), ByteBudget(limits.bytes)} {}

bool FairQueue::HasFreePlace(Priority priority) const {
  const size_t idle = limits_.threads - std::min(limits_.threads, running_);
  return waiting_[priority] < limits_.waiting_jobs + idle;
}

std::optional<FairQueue::AccountId> FairQueue::OwnerToDisplace(AccountId newcomer,
                                                               TimePoint now) const {
  // No job counts as less than brief, or a flood of tiny ones would keep its places.
  const auto work = [&](const Account& account, size_t more) {
    return std::max(kBriefJob, account.JobTime(now)) *
           static_cast<int64_t>(account.waiting.size() + account.running.size() + more);
  };
  const auto own = accounts_.find(newcomer);
  Span most = own == accounts_.end() ? kBriefJob : work(own->second, 1);
  std::optional<AccountId> greediest;
  for (const auto& [id, account] : accounts_) {
    if (id.first == newcomer.first && work(account, 0) > most &&
        std::ranges::any_of(account.waiting, MayBeDisplaced)) {
      most = work(account, 0);
      greediest = id;
    }
  }
  return greediest;
}

bool FairQueue::HasRoom(Priority priority, RecordNumber owner, TimePoint now) const {
  return bytes_[priority].Fits(owner, 1) &&
         (HasFreePlace(priority) || OwnerToDisplace({priority, owner}, now));
}

FairQueue::Admission FairQueue::Add(Job job, TimePoint now) {
  const Priority priority = job.priority;
  const AccountId id(priority, job.owner);
  std::optional<AccountId> loser;
  if (!job.continuation && !HasFreePlace(priority)) {
    loser = OwnerToDisplace(id, now);
    if (!loser) return {};
  }
  if (!bytes_[priority].Take(job.owner, job.bytes, job.continuation)) return {};
  Account& account = accounts_[id];
  account.last_seen = now;
  account.waiting.push_back(std::move(job));
  if (!loser) {
    ++waiting_[priority];
    return {.accepted = true};
  }
  std::list<Job>& jobs = accounts_.at(*loser).waiting;
  const auto newest = std::prev(std::find_if(jobs.rbegin(), jobs.rend(), MayBeDisplaced).base());
  bytes_[priority].Release(newest->owner, newest->bytes);
  Admission admission{.accepted = true, .displaced = std::move(*newest)};
  jobs.erase(newest);
  return admission;
}

bool FairQueue::OnlySpareIsLeft(TimePoint now) const {
  bool spare_wanted = false;
  size_t taken = 0;
  for (const auto& [id, account] : accounts_) {
    if (id.first == kNormal || account.JobTime(now) > kHogJob) {
      taken += account.running.size();
    } else if (now - account.last_seen < limits_.keep_spare) {
      spare_wanted = true;
    }
  }
  return spare_wanted && taken > 0 && taken + 1 >= limits_.threads;
}

bool FairQueue::MayTakeExtraThread(const Account& account, TimePoint now) const {
  if (!account.running.empty() || running_ >= limits_.threads + limits_.extra_threads) return false;
  const Span worth_waiting_for = std::max(kBriefJob, 3 * account.mean_job);
  size_t soon_done = 0;
  for (const auto& [id, other] : accounts_) {
    if (other.JobTime(now) <= worth_waiting_for) soon_done += other.running.size();
  }
  return soon_done < limits_.threads;
}

FairQueue::Account* FairQueue::NextOf(Priority priority, TimePoint now) {
  // The least charged owner goes first. Among owners who are not ahead of the virtual clock, those
  // with brief jobs do.
  const auto rank = [&](const Account& account) {
    return std::tuple(std::max(account.charged, virtual_time_[priority]),
                      account.mean_job >= kBriefJob, account.charged, account.last_seen);
  };
  const bool only_spare = OnlySpareIsLeft(now);
  const auto may_start = [&](const Account& account) {
    if (account.running.size() >= limits_.threads_per_owner) return false;
    if (only_spare && (priority == kNormal || account.JobTime(now) > kHogJob)) return false;
    return running_ < limits_.threads || (priority == kUrgent && MayTakeExtraThread(account, now));
  };
  Account* next = nullptr;
  for (auto& [id, account] : accounts_) {
    if (id.first != priority || account.waiting.empty()) continue;
    if ((next == nullptr || rank(account) < rank(*next)) && may_start(account)) next = &account;
  }
  return next;
}

std::optional<FairQueue::Turn> FairQueue::Start(TimePoint now) {
  Account* const urgent = NextOf(kUrgent, now);
  Account* const normal = NextOf(kNormal, now);
  Account* const account =
      normal != nullptr && (urgent == nullptr || overtaken_ >= kMaxOvertaking) ? normal : urgent;
  if (account == nullptr) return std::nullopt;
  if (account == normal) {
    overtaken_ = {};
  } else if (normal != nullptr) {
    overtaken_ += std::max(kBriefJob, account->mean_job);
  }
  Turn turn{std::move(account->waiting.front()), now, account->mean_job};
  account->waiting.pop_front();
  account->running.push_back(now);
  --waiting_[turn.job.priority];
  ++running_;
  Span& virtual_time = virtual_time_[turn.job.priority];
  virtual_time = std::max(virtual_time, account->charged);
  account->charged = virtual_time + turn.charged;
  return turn;
}

void FairQueue::Finish(const Turn& turn, TimePoint now) {
  const Job& job = turn.job;
  Account& account = accounts_.at({job.priority, job.owner});
  const Span took = now - turn.start;
  account.charged += took - turn.charged;
  account.mean_job = (account.mean_job + took) / 2;
  account.last_seen = now;
  account.running.erase(std::ranges::find(account.running, turn.start));
  --running_;
  bytes_[job.priority].Release(job.owner, job.bytes);
  std::erase_if(accounts_, [&](const auto& entry) {
    const Account& other = entry.second;
    return other.waiting.empty() && other.running.empty() &&
           now - other.last_seen > kForgetIdleOwners;
  });
}

}  // namespace lintel
