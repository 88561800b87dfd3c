#include <lintel/client/client.h>

#include <fstream>
#include <iostream>
#include <iterator>

int Identify(const char* address, const char* token_file, const char* photo) {
  lintel::client::Options options{.address = address};
  std::ifstream(token_file) >> options.token;
  const auto client = lintel::client::Client::Create(options);

  std::ifstream image(photo, std::ios::binary);
  lintel::v1::IdentifyRequest request;
  request.mutable_image()->assign(std::istreambuf_iterator<char>(image), {});
  const auto reply = client.ok() ? client->Identify(request) : client.status();
  if (!reply.ok()) {
    std::cerr << reply.status() << '\n';
    return 2;
  }
  std::cout << reply->person_id() << '\n';
  return reply->decision() == lintel::v1::DECISION_MATCH ? 0 : 1;
}
