// One end of the socket between the backend and its worker. Both come from one build, so structs cross as they are.
#pragma once

#include <chrono>
#include <cstdint>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "support/descriptor.hpp"

namespace tile_verify::cuda {

struct ChannelClosed : std::runtime_error {
  ChannelClosed() : std::runtime_error("the process that drives the GPU ended without an answer") {}
};

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::ranges::view<T>;

// Sending and receiving throw ChannelClosed.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  void send_bytes(std::span<const std::byte> bytes) const;
  void receive_bytes(std::span<std::byte> bytes) const;

  template <Plain T>
  void send(const T& value) const {
    send_bytes(std::as_bytes(std::span(&value, 1)));
  }

  template <Plain T>
  T receive() const {
    T value;
    receive_bytes(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  template <std::ranges::contiguous_range List>
  void send_list(const List& list) const {
    send(std::ranges::size(list));
    send_bytes(std::as_bytes(std::span(list)));
  }

  template <std::ranges::contiguous_range List>
  List receive_list() const {
    List list(receive<std::size_t>(), typename List::value_type{});
    receive_bytes(std::as_writable_bytes(std::span(list)));
    return list;
  }

  void send_text(std::string_view text) const { send_list(text); }
  std::string receive_text() const { return receive_list<std::string>(); }

  // Whether the other end sends something, or closes, in time.
  bool answers_within(std::chrono::duration<double> limit) const;
  void stop_sending() const;
  void wait_until_closed() const;

 private:
  Descriptor socket_;
};

}  // namespace tile_verify::cuda
