#include "client/door/locks/serial_port.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

namespace lintel::door {
namespace {

const std::map<int64_t, speed_t>& OsdpSpeeds() {
  static const std::map<int64_t, speed_t> speeds = {{9600, B9600},     {19200, B19200},
                                                    {38400, B38400},   {57600, B57600},
                                                    {115200, B115200}, {230400, B230400}};
  return speeds;
}

absl::Status SerialPortError(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  return absl::UnavailableError("Cannot use " + path + " as a serial port: " + cause +
                                ". Check the adapter, and that this user is in the group dialout.");
}

}  // namespace

bool SerialPort::IsOsdpBaud(int64_t baud) { return OsdpSpeeds().contains(baud); }

absl::StatusOr<std::unique_ptr<SerialPort>> SerialPort::Open(const std::string& path, int baud) {
  const int descriptor = open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return SerialPortError(path);
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    close(descriptor);  // ~SerialPort would also flush the other door's output.
    return absl::UnavailableError(path + " is in use. Each door needs a port of its own.");
  }
  auto port = std::make_unique<SerialPort>(descriptor);
  termios line{};
  if (tcgetattr(descriptor, &line) != 0) return SerialPortError(path);
  cfmakeraw(&line);
  line.c_cflag = (line.c_cflag | CLOCAL | CREAD) & ~(CSTOPB | CRTSCTS);
  line.c_iflag &= ~IXOFF;
  cfsetspeed(&line, OsdpSpeeds().at(baud));
  if (tcsetattr(descriptor, TCSANOW, &line) != 0) return SerialPortError(path);
  port->DiscardInput();
  return port;
}

SerialPort::~SerialPort() {
  tcflush(descriptor_, TCOFLUSH);
  close(descriptor_);
}

bool SerialPort::Wait(std::chrono::milliseconds longest) const {
  pollfd watched{.fd = descriptor_, .events = POLLIN};
  poll(&watched, 1, static_cast<int>(longest.count()));
  return (watched.revents & (POLLHUP | POLLERR | POLLNVAL)) == 0;
}

int SerialPort::Read(std::span<uint8_t> bytes) const {
  return static_cast<int>(std::max<ssize_t>(0, read(descriptor_, bytes.data(), bytes.size())));
}

bool SerialPort::Write(std::span<const uint8_t> bytes) const {
  return write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes);
}

void SerialPort::DiscardInput() const { tcflush(descriptor_, TCIFLUSH); }

}  // namespace lintel::door
