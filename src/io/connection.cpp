#include "io/connection.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <cstring>

#include "base/units.hpp"
#include "io/clock.hpp"
#include "io/secrets.hpp"

namespace shakedown {
namespace {

constexpr Duration drain_time = 1s;

bool is_local_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM ||
         error == EAGAIN;
}

// When the kernel got the bytes, which stays right however late this process reads them.
Instant arrival_time(msghdr& message) {
  const cmsghdr* control = CMSG_FIRSTHDR(&message);
  if (control == nullptr || control->cmsg_type != SCM_TIMESTAMPNS) return now();
  timespec stamp{};
  std::memcpy(&stamp, CMSG_DATA(control), sizeof stamp);
  return from_wall_clock(Instant(std::chrono::seconds(stamp.tv_sec) + Duration(stamp.tv_nsec)));
}

std::string after(Duration limit) { return "waited " + format_seconds(to_seconds(limit)); }

}  // namespace

Connection::Connection(const Endpoint& endpoint, Exchange exchange, Done done)
    : endpoint_(endpoint), done_(std::move(done)), reader_(std::move(exchange)), parser_(reader_) {}

void Connection::connect(Poller& poller) {
  phase_began_ = reader_.exchange().sent = now();
  while (next_address_ < endpoint_.addresses.size()) {
    const Address& address = endpoint_.addresses[next_address_++];
    Descriptor attempt(
        socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (attempt.valid()) {
      const int on = 1;
      setsockopt(attempt.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      setsockopt(attempt.get(), SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
      if (::connect(attempt.get(), reinterpret_cast<const sockaddr*>(&address.storage),
                    address.size) == 0 ||
          errno == EINPROGRESS) {
        socket_ = std::move(attempt);
        poller.watch(socket_.get(), true);
        return;
      }
    }
    // For IPv4 this means that the local ports have run out; for IPv6, usually that it is off.
    const bool no_ports = errno == EADDRNOTAVAIL && address.storage.ss_family == AF_INET;
    connect_error_ = no_ports ? EAGAIN : errno;
  }
  finish(is_local_shortage(connect_error_) ? Ending::client_fault : Ending::unreachable,
         error_text(connect_error_), now());
}

void Connection::on_ready(Poller& poller, std::uint32_t events, std::span<char> scratch) {
  if (phase_ == Phase::connecting) return on_connected(poller);
  if ((events & ~EPOLLOUT) != 0) read(scratch);
  if (!closed()) write(poller);
}

void Connection::on_connected(Poller& poller) {
  socklen_t size = sizeof connect_error_;
  getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &connect_error_, &size);
  if (connect_error_ != 0) return connect(poller);
  if (endpoint_.url.tls) {
    phase_ = Phase::securing;
    tls_.emplace(endpoint_.trust, endpoint_.url.host);
  } else {
    start_request();
  }
  write(poller);
}

void Connection::start_request() {
  std::string bytes = request_bytes(endpoint_, reader_.exchange().request);
  if (tls_) {
    tls_->send(bytes);
  } else {
    outgoing_ = std::move(bytes);
  }
  phase_ = Phase::exchanging;
  reader_.exchange().sent = now();
}

void Connection::write(Poller& poller) {
  if (tls_) tls_->flush(outgoing_);
  if (!outgoing_.empty()) {
    const ssize_t size =
        send(socket_.get(), &outgoing_[written_], outgoing_.size() - written_, MSG_NOSIGNAL);
    if (size > 0) written_ += static_cast<std::size_t>(size);
    // A server that stops reading may still have said why, so a failure is left to read().
    if (written_ == outgoing_.size() || (size < 0 && errno != EAGAIN && errno != EINTR)) {
      std::string().swap(outgoing_);
      written_ = 0;
    }
  }
  if (watching_writes_ == outgoing_.empty()) {
    watching_writes_ = !watching_writes_;
    poller.watch(socket_.get(), watching_writes_);
  }
}

void Connection::read(std::span<char> scratch) {
  iovec buffer{scratch.data(), scratch.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control{};
  msghdr message{.msg_iov = &buffer,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket_.get(), &message, 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (size <= 0) {
    const std::string cause = size < 0 ? error_text() : "the server closed the connection";
    if (size == 0 && phase_ == Phase::exchanging) parser_.close();
    const Ending broken = phase_ == Phase::securing ? Ending::untrusted : Ending::cut;
    if (phase_ != Phase::draining) finish(parser_.complete() ? Ending::ok : broken, cause, now());
    phase_ = Phase::closed;
  } else if (phase_ != Phase::draining) {
    const Exchange& exchange = reader_.exchange();
    const Instant earliest = exchange.deltas.empty() ? exchange.sent : exchange.deltas.back().at;
    take({scratch.data(), static_cast<std::size_t>(size)},
         std::max(arrival_time(message), earliest));
  }
}

void Connection::take(std::string_view bytes, Instant at) {
  std::string plain;
  if (tls_) {
    if (!tls_->receive(bytes, plain)) {
      return finish(phase_ == Phase::securing ? Ending::untrusted : Ending::cut, tls_->error(), at);
    }
    if (phase_ == Phase::securing && tls_->established()) start_request();
    bytes = plain;
  }
  if (!parser_.feed(bytes, at)) return finish(Ending::malformed, parser_.error(), at);
  if (parser_.complete() || reader_.settled()) finish(Ending::ok, "", at);
}

void Connection::check_deadlines(Poller& poller, Instant time) {
  const Timeouts& limits = endpoint_.timeouts;
  if (phase_ == Phase::draining && time > phase_began_ + drain_time) phase_ = Phase::closed;
  if (phase_ < Phase::exchanging && time > phase_began_ + limits.connect) {
    connect_error_ = ETIMEDOUT;
    if (phase_ == Phase::connecting) return connect(poller);
    return finish(Ending::untrusted, "no handshake; " + after(limits.connect), time);
  }
  if (phase_ != Phase::exchanging) return;
  // Only output counts as progress, so keep-alive comments and trickled bytes buy no time.
  const Exchange& exchange = reader_.exchange();
  // A reply that isn't streamed shows nothing until it is whole.
  const Duration first =
      limits.first_token + (exchange.request.streamed ? 0s : exchange.request.max_tokens * 250ms);
  const Duration gap =
      exchange.reply.finish_reason.empty() ? limits.gap : std::min<Duration>(limits.gap, 2s);
  if (time > exchange.sent + limits.total)
    return finish(Ending::too_long, after(limits.total), time);
  if (exchange.deltas.empty() && time > exchange.sent + first)
    return finish(Ending::no_first_token, after(first), time);
  if (!exchange.deltas.empty() && time > exchange.deltas.back().at + gap)
    finish(Ending::stalled, after(gap), time);
}

void Connection::abandon() {
  if (phase_ < Phase::draining) finish(Ending::abandoned, "", now());
}

void Connection::finish(Ending ending, std::string error, Instant at) {
  Exchange exchange = reader_.finish({.ending = ending, .error = std::move(error)}, at);
  if (!exchange.outcome.ok()) exchange.outcome.error = redacted(exchange.outcome.error);
  // On a failure it hangs up at once, which tells the server to stop generating.
  phase_ = ending == Ending::ok && exchange.outcome.completed() ? Phase::draining : Phase::closed;
  phase_began_ = at;
  done_(std::move(exchange));
}

}  // namespace shakedown
