#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

using BenchClock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int64_t kMaxBenchCalls = 1'000'000;
constexpr size_t kMaxBenchPhotoBytes = size_t{1} << 30;

struct BenchArguments {
  std::vector<std::string> photos;
  int64_t rate = 20;
  int64_t seconds = 10;
  int64_t concurrency = 128;
};

struct BenchCall {
  bool answered = false;
  std::string outcome;  // The decision, or the status and its reason.
  Seconds latency{};
};

absl::StatusOr<std::vector<v1::IdentifyRequest>> BenchRequests(
    const Session& session, const std::vector<std::string>& photos) {
  std::vector<v1::IdentifyRequest> requests;
  size_t bytes = 0;
  for (const std::string& photo : photos) {
    v1::IdentifyRequest& request = requests.emplace_back();
    request.set_gallery_id(session.gallery);
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadPhoto(photo));
    bytes += request.image().size();
    if (bytes > kMaxBenchPhotoBytes) {
      return InvalidArgument("USAGE", "The photos come to more than 1 GiB. Give fewer.");
    }
  }
  return requests;
}

BenchCall CallWhenDue(const client::Client& client, const v1::IdentifyRequest& request,
                      BenchClock::time_point due, Seconds timeout) {
  std::this_thread::sleep_until(due);
  if (BenchClock::now() - due > timeout) return {.outcome = "NOT_SENT"};
  const auto reply = client.Identify(request);
  if (reply.ok()) return {true, EnumWord(reply->decision()), BenchClock::now() - due};
  const std::string reason = ReasonOf(reply.status());
  return {.outcome = absl::StatusCodeToString(reply.status().code()) +
                     (reason.empty() ? "" : " " + Printable(reason))};
}

// Open-loop load: call i is due at i / rate, whether or not earlier calls were answered. A client
// that waited for each answer would send nothing during a stall, and so understate its latency.
void SendAtFixedRate(const Session& session, const client::Client& client,
                     const std::vector<v1::IdentifyRequest>& requests,
                     const BenchArguments& arguments, std::vector<BenchCall>& calls) {
  const Seconds timeout(absl::ToDoubleSeconds(session.options.timeout));
  const BenchClock::time_point start = BenchClock::now();
  std::atomic<size_t> next = 0;
  const auto send = [&] {
    for (size_t i = 0; (i = next++) < calls.size();) {
      const auto due = start + BenchClock::duration(std::chrono::seconds(i)) / arguments.rate;
      calls[i] = CallWhenDue(client, requests[i % requests.size()], due, timeout);
    }
  };
  std::vector<std::jthread> senders(arguments.concurrency);
  for (std::jthread& sender : senders) sender = std::jthread(send);
}

Outcome ShowBench(const Session& session, const std::vector<BenchCall>& calls, Seconds elapsed) {
  std::vector<double> milliseconds;
  std::map<std::string, int64_t> decisions;
  std::map<std::string, int64_t> refusals;
  for (const BenchCall& call : calls) {
    ++(call.answered ? decisions : refusals)[call.outcome];
    if (call.answered) milliseconds.push_back(1000 * call.latency.count());
  }
  std::ranges::sort(milliseconds);

  google::protobuf::Struct report;
  auto& fields = *report.mutable_fields();
  const double throughput = milliseconds.size() / elapsed.count();
  fields["calls"].set_number_value(calls.size());
  fields["answered"].set_number_value(milliseconds.size());
  fields["seconds"].set_number_value(elapsed.count());
  fields["per_second"].set_number_value(throughput);
  Rows rows = {{"Answered", fmt::format("{} of {} in {:.1f} s", milliseconds.size(),
                                        Count(std::ssize(calls), "call"), elapsed.count())},
               {"Throughput", fmt::format("{:.1f} a second", throughput)}};
  for (const size_t percent : {50, 95, 99, 100}) {
    if (milliseconds.empty()) break;
    const std::string name = percent == 100 ? "max" : fmt::format("p{}", percent);
    const double value = milliseconds[(milliseconds.size() * percent - 1) / 100];  // Nearest rank.
    fields[name + "_ms"].set_number_value(value);
    rows.push_back({"Latency " + name, fmt::format("{:.1f} ms", value)});
  }
  const auto tally = [&](const char* field, const char* heading, const auto& counts) {
    auto& object = *fields[field].mutable_struct_value()->mutable_fields();
    for (const auto& [outcome, count] : counts) {
      object[outcome].set_number_value(count);
      rows.push_back({heading, fmt::format("{} {}", count, outcome)});
    }
  };
  tally("decisions", "Decided", decisions);
  tally("refusals", "Refused", refusals);
  session.Show(report, TabulateFields(rows));
  return refusals.empty() ? Exit::kSuccess : Exit::kRefusal;
}

Outcome Bench(const Session& session, BenchArguments& arguments) {
  if (arguments.rate * arguments.seconds > kMaxBenchCalls) {
    return InvalidArgument(
        "USAGE",
        fmt::format("A run has at most {} calls. Lower --rate or --seconds.", kMaxBenchCalls));
  }
  ASSIGN_OR_RETURN(const auto requests, BenchRequests(session, arguments.photos));
  client::Options options = session.options;
  options.retry_for = absl::ZeroDuration();  // A retry would hide a refusal, and raise the rate.
  ASSIGN_OR_RETURN(const client::Client client, client::Client::Create(options));
  // A warm-up call, which is not counted. It connects, and shows a wrong address, token or gallery
  // at once.
  if (const auto first = client.Identify(requests[0]); !first.ok()) {
    return WithSubject(arguments.photos[0], first.status());
  }

  std::vector<BenchCall> calls(arguments.rate * arguments.seconds);
  const BenchClock::time_point start = BenchClock::now();
  SendAtFixedRate(session, client, requests, arguments, calls);
  // The last call is due one interval before the end.
  return ShowBench(session, calls,
                   std::max<Seconds>(BenchClock::now() - start, Seconds(arguments.seconds)));
}

}  // namespace

void AddBenchCommand(const Command& root) {
  const auto [command, arguments] =
      root.Add("bench", "Load the server with Identify calls, and time them", Bench);
  command.Files("photos", "Frames like your cameras', sent in turn", &arguments.photos);
  command.Integer("--rate", "Calls a second. Default: 20", 1, 100'000,
                  [&](int64_t n) { arguments.rate = n; });
  command.Integer("--seconds", "For how long. Default: 10", 1, 3600,
                  [&](int64_t n) { arguments.seconds = n; });
  command.Integer("--concurrency", "The most calls under way at once. Default: 128", 1, 1024,
                  [&](int64_t n) { arguments.concurrency = n; });
}

}  // namespace lintel::cli
