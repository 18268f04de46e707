#include "channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tile_verify::cuda {
namespace {

template <class Byte, class Transfer>
void transfer_all(std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t moved = transfer(bytes);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) throw ChannelClosed();
    bytes = bytes.subspan(static_cast<std::size_t>(moved));
  }
}

}  // namespace

void Channel::send_bytes(std::span<const std::byte> bytes) const {
  transfer_all(bytes, [&](auto rest) { return ::send(socket_.number(), rest.data(), rest.size(), MSG_NOSIGNAL); });
}

void Channel::receive_bytes(std::span<std::byte> bytes) const {
  transfer_all(bytes, [&](auto rest) { return recv(socket_.number(), rest.data(), rest.size(), MSG_WAITALL); });
}

bool Channel::answers_within(std::chrono::duration<double> limit) const {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + limit;
  pollfd watched{.fd = socket_.number(), .events = POLLIN};
  while (true) {
    const double milliseconds = std::chrono::duration<double, std::milli>(deadline - Clock::now()).count();
    if (poll(&watched, 1, static_cast<int>(std::clamp(milliseconds + 1, 0.0, 1e6))) > 0) return true;
    if (milliseconds <= 0) return false;
  }
}

void Channel::stop_sending() const { shutdown(socket_.number(), SHUT_WR); }

void Channel::wait_until_closed() const {
  // POLLHUP is always reported.
  pollfd watched{.fd = socket_.number(), .events = 0};
  while (poll(&watched, 1, -1) <= 0) continue;
}

}  // namespace tile_verify::cuda
