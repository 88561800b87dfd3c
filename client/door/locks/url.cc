#include "client/door/locks/url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <curl/curl.h>

#include <memory>

#include "client/door/locks/settings.h"

namespace lintel::door {

absl::StatusOr<PeerUrl> ParsePeerUrl(const std::string& key, const std::string& text,
                                     const std::string& scheme) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, flags);
    std::string copy = value == nullptr ? "" : value;
    curl_free(value);
    return copy;
  };
  const CURLUcode code =
      curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  PeerUrl url{.scheme = part(CURLUPART_SCHEME),
              .username = part(CURLUPART_USER, CURLU_URLDECODE),
              .password = part(CURLUPART_PASSWORD, CURLU_URLDECODE),
              .host = part(CURLUPART_HOST),
              .port = part(CURLUPART_PORT),
              .path = part(CURLUPART_PATH),
              .query = part(CURLUPART_QUERY)};
  if (code != CURLUE_OK || (url.scheme != scheme && url.scheme != scheme + "s")) {
    return setting::Wrong(key, absl::StrCat("must be a URL that begins with ", scheme, ":// or ",
                                            scheme, "s://, with no spaces."));
  }
  // In http://admin:12/34@relay, "admin:12" would be taken for the address, and logged.
  if (url.path.find('@') != std::string::npos || url.query.find('@') != std::string::npos ||
      text.find('#') != std::string::npos) {
    return setting::Wrong(key, R"(has a stray "@" or "#". Write %40 for "@", %23 for "#", and in )"
                               R"(a password %2F for "/" and %3F for "?".)");
  }
  return url;
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (absl::ascii_isalnum(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~') {
      encoded += static_cast<char>(byte);
    } else {
      encoded += "%" + absl::AsciiStrToUpper(absl::StrCat(absl::Hex(byte, absl::kZeroPad2)));
    }
  }
  return encoded;
}

}  // namespace lintel::door
