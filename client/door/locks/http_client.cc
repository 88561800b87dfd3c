#include "client/door/locks/http_client.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <curl/curl.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <poll.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "client/door/locks/settings.h"
#include "client/door/locks/tcp.h"
#include "core/base/error.h"

namespace lintel::door {
namespace {

using std::chrono::steady_clock;

constexpr size_t kMaxReplyBytes = 64 << 10;

absl::StatusOr<std::string> PinOfCertificate(const std::string& key, const std::string& path) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path.c_str(), "r"), BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr, X509_free);
  unsigned char* public_key = nullptr;
  const int size =
      certificate ? i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate.get()), &public_key) : 0;
  if (size <= 0) return setting::Wrong(key, "must name a readable certificate in PEM format.");
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(public_key, size, reinterpret_cast<unsigned char*>(hash.data()));
  OPENSSL_free(public_key);
  return "sha256//" + absl::Base64Escape(hash);
}

// One libcurl transfer. It cannot be moved, since libcurl's callbacks point at it.
class HttpTransfer {
 public:
  HttpTransfer(const HttpPeer& peer, steady_clock::time_point deadline, std::stop_token stop)
      : peer_(peer), deadline_(deadline), stop_(std::move(stop)) {
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_PROXY, "");  // Whatever the environment says.
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_USERAGENT, "lintel-door");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_QUICK_EXIT, 1L);  // Do not wait past the deadline for a DNS lookup that hangs.
    if (!peer.ca_file.empty()) {
      Set(CURLOPT_CAINFO, peer.ca_file.c_str());
      Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    if (!peer.pinned_key.empty()) {
      Set(CURLOPT_PINNEDPUBLICKEY, peer.pinned_key.c_str());
      Set(CURLOPT_SSL_VERIFYPEER, 0L);
      Set(CURLOPT_SSL_VERIFYHOST, 0L);
    }
    Set(CURLOPT_NOPROGRESS, 0L);
    SetCallback(CURLOPT_XFERINFOFUNCTION, CURLOPT_XFERINFODATA, OnProgress);
    SetCallback(CURLOPT_SOCKOPTFUNCTION, CURLOPT_SOCKOPTDATA, OnOpen);
    SetCallback(CURLOPT_CLOSESOCKETFUNCTION, CURLOPT_CLOSESOCKETDATA, OnClose);
    SetCallback(CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA, BeforeRequest);
    SetCallback(CURLOPT_HEADERFUNCTION, CURLOPT_HEADERDATA, OnHeader);
    SetCallback(CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, OnBody);
  }
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;
  ~HttpTransfer() {
    curl_easy_cleanup(curl_);
    curl_slist_free_all(headers_);
  }

  absl::Status Connect() {
    Set(CURLOPT_CONNECT_ONLY, 1L);
    Set(CURLOPT_PREREQFUNCTION, static_cast<curl_prereq_callback>(nullptr));
    return Perform("/");
  }

  // Call it after Connect(), on a connection without TLS. Closes our side, and waits for the peer
  // to close its own, which only a running program does.
  absl::Status AwaitHangUp() {
    pollfd connection{.events = POLLIN};
    curl_easy_getinfo(curl_, CURLINFO_ACTIVESOCKET, &connection.fd);
    shutdown(connection.fd, SHUT_WR);
    while (!stop_.stop_requested()) {
      const bool answered = poll(&connection, 1, /*timeout=*/20) > 0;
      if (steady_clock::now() >= deadline_) break;
      if (answered) return absl::OkStatus();
    }
    return absl::UnavailableError(
        absl::StrCat(peer_.url.Address(),
                     " accepts connections but seems frozen. If it works, set unlock-check-path."));
  }

  absl::StatusOr<HttpReply> Send(const HttpRequest& request) {
    for (const std::string& header : request.headers) AddHeader(header);
    if (request.method != "GET") {
      Set(CURLOPT_POSTFIELDS, request.json_body.c_str());
      Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
      AddHeader(request.json_body.empty() ? "Content-Type:" : "Content-Type: application/json");
    }
    if (!peer_.bearer_token.empty()) AddHeader("Authorization: Bearer " + peer_.bearer_token);
    if (!peer_.url.username.empty()) {
      Set(CURLOPT_USERNAME, peer_.url.username.c_str());
      Set(CURLOPT_PASSWORD, peer_.url.password.c_str());
      Set(CURLOPT_HTTPAUTH, CURLAUTH_DIGEST | (peer_.allow_basic_auth ? CURLAUTH_BASIC : 0));
    }
    Set(CURLOPT_HTTPHEADER, headers_);
    absl::Status status = Perform(request.target);
    // A relay that answered 2xx has acted, even if the transfer then failed or timed out.
    if (!status.ok() && !reply_.Succeeded()) return status;
    return reply_;
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    LINTEL_CHECK(curl_easy_setopt(curl_, option, value) == CURLE_OK);
  }

  template <typename Function>
  void SetCallback(CURLoption function_option, CURLoption data_option, Function* function) {
    Set(function_option, function);
    Set(data_option, this);
  }

  void AddHeader(const std::string& header) {
    headers_ = curl_slist_append(headers_, header.c_str());
  }

  absl::Status Perform(const std::string& target) {
    const long left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline_ - steady_clock::now()).count();
    CURLcode code = CURLE_OPERATION_TIMEDOUT;
    if (left > 0) {  // To libcurl, 0 is for ever.
      Set(CURLOPT_URL, (peer_.url.Origin() + target).c_str());
      Set(CURLOPT_TIMEOUT_MS, left);
      code = curl_easy_perform(curl_);
    }
    if (code == CURLE_OK) return absl::OkStatus();
    const char* cause = curl_easy_strerror(code);  // The detailed text could quote the URL.
    if (code == CURLE_ABORTED_BY_CALLBACK) cause = "The request went unanswered";
    return absl::UnavailableError(absl::StrCat(
        "No reply from ", peer_.url.Address(), ": ", cause, ". ",
        code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_PINNEDPUBKEYNOTMATCH
            ? "Pin its present certificate, or name its authority."
            : "Check its address, power and network."));
  }

  static HttpTransfer& Of(void* self) { return *static_cast<HttpTransfer*>(self); }

  static int OnProgress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return Of(self).stop_.stop_requested() ? 1 : 0;
  }

  static int OnOpen(void* self, curl_socket_t socket, curlsocktype) {
    DiscardUnsentOnClose(socket);
    StopResendingAt(socket, Of(self).deadline_);
    return CURL_SOCKOPT_OK;
  }

  // Closes without a reset, which servers log, unless a request is still unanswered.
  static int OnClose(void* self, curl_socket_t socket) {
    if (Of(self).may_send_ || Of(self).reply_.status >= 200) DiscardUnsentOnClose(socket, false);
    return close(socket);
  }

  // Allows the first request, and one more after each 401. Left alone, libcurl resends a request
  // when a reused connection dies, and the relay may already have acted on it.
  static int BeforeRequest(void* self, char*, char*, int, int) {
    HttpTransfer& transfer = Of(self);
    transfer.reply_ = {};
    return std::exchange(transfer.may_send_, false) && steady_clock::now() < transfer.deadline_
               ? CURL_PREREQFUNC_OK
               : CURL_PREREQFUNC_ABORT;
  }

  static size_t OnHeader(char*, size_t, size_t size, void* self) {
    HttpTransfer& transfer = Of(self);
    curl_easy_getinfo(transfer.curl_, CURLINFO_RESPONSE_CODE, &transfer.reply_.status);
    transfer.may_send_ = transfer.reply_.status == 401;
    return size;
  }

  static size_t OnBody(char* bytes, size_t, size_t size, void* self) {
    std::string& body = Of(self).reply_.body;
    body.append(bytes, std::min(size, kMaxReplyBytes - body.size()));
    return size;
  }

  const HttpPeer& peer_;
  const steady_clock::time_point deadline_;
  const std::stop_token stop_;
  CURL* const curl_ = curl_easy_init();
  curl_slist* headers_ = nullptr;
  bool may_send_ = true;
  HttpReply reply_;
};

}  // namespace

absl::StatusOr<HttpPeer> ReadHttpPeer(const Settings& settings, const std::string& prefix) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  LINTEL_CHECK(initialised == CURLE_OK);

  HttpPeer peer;
  const std::string url_key = prefix + "-url";
  ASSIGN_OR_RETURN(peer.url, ParsePeerUrl(url_key, setting::Text(settings, url_key), "http"));
  peer.url.username = setting::Text(settings, prefix + "-username", peer.url.username);
  ASSIGN_OR_RETURN(const std::string password,
                   setting::Secret(settings, prefix + "-password-file"));
  if (!password.empty()) peer.url.password = password;
  ASSIGN_OR_RETURN(peer.bearer_token, setting::Secret(settings, prefix + "-token-file"));
  if (!peer.bearer_token.empty() && !peer.url.password.empty()) {
    return setting::Wrong(prefix + "-token-file", "cannot be used with a password. Give one.");
  }

  peer.ca_file = setting::Text(settings, prefix + "-ca-file");
  const std::string pin_file = setting::Text(settings, prefix + "-pin-file");
  if (peer.ca_file.empty() && pin_file.empty()) return peer;
  if (!peer.url.Tls()) return setting::Wrong(url_key, "must be https:// to check a certificate.");
  if (pin_file.empty()) {
    RETURN_IF_ERROR(PinOfCertificate(prefix + "-ca-file", peer.ca_file).status());
  } else if (peer.ca_file.empty()) {
    ASSIGN_OR_RETURN(peer.pinned_key, PinOfCertificate(prefix + "-pin-file", pin_file));
  } else {
    return setting::Wrong(prefix + "-pin-file", "cannot be used with a CA file. Give one.");
  }
  return peer;
}

absl::StatusOr<HttpReply> SendOnce(const HttpPeer& peer, const HttpRequest& request,
                                   steady_clock::time_point deadline, const std::stop_token& stop) {
  return HttpTransfer(peer, deadline, stop).Send(request);
}

absl::Status TryConnecting(const HttpPeer& peer, steady_clock::time_point deadline,
                           const std::stop_token& stop) {
  return HttpTransfer(peer, deadline, stop).Connect();
}

absl::Status CheckAwake(const HttpPeer& peer, steady_clock::time_point deadline,
                        const std::stop_token& stop) {
  HttpTransfer transfer(peer, deadline, stop);
  RETURN_IF_ERROR(transfer.Connect());
  return peer.url.Tls() ? absl::OkStatus() : transfer.AwaitHangUp();
}

absl::Status HttpRefusal(const HttpPeer& peer, const HttpReply& reply) {
  const char* remedy = "Check the URL and the method, and read its log.";
  if (reply.status / 100 == 3) remedy = "Redirects are not followed: give the final URL.";
  if (reply.status == 401 || reply.status == 403) remedy = "Check the password or token.";
  return absl::FailedPreconditionError(
      absl::StrCat(peer.url.Address(), " answered with HTTP status ", reply.status, ". ", remedy));
}

}  // namespace lintel::door
