#include "client/client.h"

#include <gmock/gmock.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <string>
#include <vector>

#include "client/cli/run.h"
#include "lintel/v1/admin_service.grpc.pb.h"
#include "lintel/v1/face_service.grpc.pb.h"
#include "tests/support/support.h"

namespace lintel::client {
namespace {

using ::lintel::testing::Must;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

// Decides how the fake services answer, and notes what they were sent.
class Script {
 public:
  std::atomic<int> failures = 0;
  std::atomic<grpc::StatusCode> code = grpc::UNAVAILABLE;
  std::atomic<bool> hang = false;

  grpc::Status Answer(grpc::ServerContext& context, const std::string& note = "") {
    {
      const std::lock_guard lock(mutex_);
      notes_.push_back(note);
    }
    while (hang && !context.IsCancelled()) absl::SleepFor(absl::Milliseconds(2));
    if (failures-- <= 0) return grpc::Status::OK;
    context.AddTrailingMetadata("lintel-reason", "SCRIPTED");
    return {code, "As scripted."};
  }

  std::vector<std::string> notes() {
    const std::lock_guard lock(mutex_);
    return notes_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> notes_;
};

struct FakeFaces : v1::FaceService::Service {
  explicit FakeFaces(Script& script) : script(script) {}

  grpc::Status Enroll(grpc::ServerContext* context, const v1::EnrollRequest* request,
                      v1::EnrollResponse* response) override {
    response->set_revision(7);
    return script.Answer(*context, request->request_id());
  }
  grpc::Status Identify(grpc::ServerContext* context, const v1::IdentifyRequest* /*request*/,
                        v1::IdentifyResponse* /*response*/) override {
    const grpc::string_ref token = context->client_metadata().find("authorization")->second;
    return script.Answer(*context, {token.begin(), token.end()});
  }
  grpc::Status IdentifyStream(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::IdentifyStreamResponse, v1::IdentifyStreamRequest>* stream)
      override {
    for (v1::IdentifyStreamRequest frame; stream->Read(&frame);) {
      if (grpc::Status status = script.Answer(*context); !status.ok()) return status;
      v1::IdentifyStreamResponse reply;
      reply.set_frame_id(frame.frame_id());
      stream->Write(reply);
    }
    v1::IdentifyStreamResponse parting;
    parting.mutable_result()->set_decision(v1::DECISION_NO_MATCH);
    stream->Write(parting);
    return grpc::Status::OK;
  }

  Script& script;
};

struct FakeAdmin : v1::AdminService::Service {
  explicit FakeAdmin(Script& script) : script(script) {}

  grpc::Status CreateToken(grpc::ServerContext* context, const v1::CreateTokenRequest* /*request*/,
                           v1::CreateTokenResponse* /*response*/) override {
    return script.Answer(*context);
  }
  grpc::Status Backup(grpc::ServerContext* context, const v1::BackupRequest* /*request*/,
                      grpc::ServerWriter<v1::BackupResponse>* writer) override {
    if (grpc::Status status = script.Answer(*context); !status.ok()) return status;
    writer->Write({});
    return {grpc::UNAVAILABLE, "Cut short."};
  }
  grpc::Status WatchAuditEvents(grpc::ServerContext* context,
                                const v1::WatchAuditEventsRequest* /*request*/,
                                grpc::ServerWriter<v1::WatchAuditEventsResponse>* writer) override {
    writer->Write({});
    return script.Answer(*context);
  }

  Script& script;
};

class ClientTest : public ::testing::Test {
 protected:
  ClientTest() {
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(&faces_)
                  .RegisterService(&admin_)
                  .BuildAndStart();
    options.address = "127.0.0.1:" + std::to_string(port);
  }
  ~ClientTest() override { server_->Shutdown(); }

  Client Connect() const { return Must(Client::Create(options)); }

  Script script;
  Options options{.token = "secret", .retry_for = absl::Seconds(30)};

 private:
  FakeFaces faces_{script};
  FakeAdmin admin_{script};
  std::unique_ptr<grpc::Server> server_;
};

TEST_F(ClientTest, SendsTheToken) {
  ASSERT_OK(Connect().Identify({}));
  EXPECT_THAT(script.notes(), ElementsAre("Bearer secret"));
}

TEST_F(ClientTest, RetriesAWriteUnderOneRequestIdAndGivesTheNextAnother) {
  script.failures = 2;
  const Client client = Connect();
  EXPECT_EQ(Must(client.Enroll({})).revision(), 7);
  const std::string first = script.notes().front();
  EXPECT_THAT(first, SizeIs(32));
  EXPECT_THAT(script.notes(), ElementsAre(first, first, first));
  ASSERT_OK(client.Enroll({}));
  EXPECT_NE(script.notes().back(), first);
}

TEST_F(ClientTest, KeepsTheCallersRequestId) {
  script.failures = 1;
  v1::EnrollRequest request;
  request.set_request_id("mine");
  ASSERT_OK(Connect().Enroll(request));
  EXPECT_THAT(script.notes(), Each("mine"));
}

TEST_F(ClientTest, PassesOtherErrorsOnAtOnceWithTheirReason) {
  script.failures = 1;
  script.code = grpc::RESOURCE_EXHAUSTED;
  const absl::Status status = Connect().Identify({}).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_EQ(status.message(), "As scripted.");
  EXPECT_EQ(ReasonOf(status), "SCRIPTED");
  EXPECT_THAT(script.notes(), SizeIs(1));
}

TEST_F(ClientTest, BacksOffAndThenGivesUp) {
  script.failures = 1000;
  options.retry_for = absl::Milliseconds(300);
  EXPECT_TRUE(absl::IsUnavailable(Connect().Identify({}).status()));
  // The shortest pauses are 25, 50, 100 and 200 ms.
  EXPECT_LE(script.notes().size(), 4);
}

TEST_F(ClientTest, NeverRepeatsCreateToken) {
  script.failures = 1;
  EXPECT_TRUE(absl::IsUnavailable(Connect().CreateToken({}).status()));
  EXPECT_THAT(script.notes(), SizeIs(1));
}

TEST_F(ClientTest, NoCallWaitsForEverOnASilentServer) {
  script.hang = true;
  options.timeout = absl::Milliseconds(100);
  const Client client = Connect();
  EXPECT_REASON(client.Identify({}), "TIMED_OUT");
  EXPECT_REASON(client.IdentifyStream().Send({}), "TIMED_OUT");
  EXPECT_REASON(client.Backup({}, [](const auto&) { return absl::OkStatus(); }), "TIMED_OUT");
}

TEST_F(ClientTest, RetriesAStreamOnlyUntilItsFirstMessage) {
  script.failures = 1;
  int messages = 0;
  const absl::Status status = Connect().Backup({}, [&](const auto&) {
    ++messages;
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_EQ(messages, 1);
  EXPECT_THAT(script.notes(), SizeIs(2));
}

TEST_F(ClientTest, AReceiverOrAStopTokenEndsAWatch) {
  script.hang = true;
  const Client client = Connect();
  EXPECT_EQ(client.WatchAuditEvents({}, [](const auto&) { return absl::DataLossError("full"); }),
            absl::DataLossError("full"));
  std::stop_source stop;
  const auto request_stop = [&](const auto&) {
    stop.request_stop();
    return absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(client.WatchAuditEvents({}, request_stop, stop.get_token())));
}

TEST_F(ClientTest, AnswersFramesInTurnUntilClosed) {
  FrameStream stream = Connect().IdentifyStream();
  v1::IdentifyStreamRequest frame;
  for (const int id : {5, 6}) {
    frame.set_frame_id(id);
    EXPECT_EQ(Must(stream.Send(frame)).frame_id(), id);
  }
  EXPECT_EQ(Must(stream.Close()).value().result().decision(), v1::DECISION_NO_MATCH);
  EXPECT_REASON(stream.Send(frame), "STREAM_CLOSED");
}

TEST_F(ClientTest, AFailedStreamKeepsItsError) {
  script.failures = 1;
  FrameStream stream = Connect().IdentifyStream();
  EXPECT_REASON(stream.Send({}), "SCRIPTED");
  EXPECT_REASON(stream.Send({}), "SCRIPTED");
  EXPECT_REASON(stream.Close(), "SCRIPTED");
}

TEST_F(ClientTest, TheCommandRefusesAnEmptyTokenFileRatherThanUseTheDefaultToken) {
  const ::lintel::testing::TempFolder folder;
  const std::string token_file = (folder.path() / "door.token").string();
  std::ofstream(token_file) << "door\n";
  const auto identify = [&](const std::string& given) {
    // The fake server takes any bytes for a photo.
    std::vector<std::string> words = {"lintel", "--server", options.address, "--token-file",
                                      given,    "identify", token_file};
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (std::string& word : words) arguments.push_back(word.data());
    return cli::Run(static_cast<int>(arguments.size()), arguments.data());
  };
  EXPECT_EQ(identify(token_file), 1);
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(identify(""), 2);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("--token-file is empty"));
  EXPECT_THAT(script.notes(), ElementsAre("Bearer door"));
}

TEST(TransportTest, IsPlaintextOnlyOnLoopbackOrOnRequest) {
  for (const char* address : {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "LocalHost:1"}) {
    EXPECT_EQ(Must(TransportFor({.address = address, .token = "t"})), Transport::kLoopback);
    EXPECT_EQ(Must(TransportFor({.address = address, .token = "t", .ca_file = "ca.pem"})),
              Transport::kTls);
  }
  for (const char* address : {"192.0.2.1:1", "[2001:db8::1]:1", "door.example:1",
                              "127.0.0.1.example:1", "localhost.example:1"}) {
    EXPECT_EQ(Must(TransportFor({.address = address, .token = "t"})), Transport::kTls) << address;
    EXPECT_EQ(Must(TransportFor({.address = address, .token = "t", .plaintext = true})),
              Transport::kPlaintext);
  }
}

TEST(TransportTest, RefusesOptionsThatMakeNoSense) {
  for (const char* address : {"", "localhost", ":1", "localhost:0", "localhost:65536", "::1:1",
                              "http://localhost:1", "127.0.0.1:1,door.example:1"}) {
    EXPECT_REASON(TransportFor({.address = address, .token = "t"}), "BAD_ADDRESS") << address;
  }
  for (const char* token : {"", "two words", "line\n", "é"}) {
    EXPECT_REASON(TransportFor({.token = token}), "BAD_TOKEN") << token;
  }
  EXPECT_REASON(TransportFor({.token = "t", .timeout = absl::ZeroDuration()}), "BAD_TIMEOUT");
  EXPECT_REASON(TransportFor({.token = "t", .cert_file = "c"}), "BAD_TLS_OPTIONS");
  EXPECT_REASON(TransportFor({.token = "t", .ca_file = "c", .plaintext = true}), "BAD_TLS_OPTIONS");
  EXPECT_REASON(Client::Create({.token = "t", .ca_file = "absent.pem"}), "BAD_TLS_OPTIONS");
}

}  // namespace
}  // namespace lintel::client
