#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <vector>

#include "model/fd.h"

namespace leakwatch {

// A set of descriptors that is itself readable when one of them is. A descriptor leaves it by being closed.
class Readiness {
 public:
  int fd() const { return epoll_.get(); }

  // `key` is what ready() gives for it. With EPOLLONESHOT it is given once.
  void watch(int fd, int key, std::uint32_t events = EPOLLIN) const {
    epoll_event wanted{events, {.fd = key}};
    epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &wanted);
  }

  // It does not wait. Those that do not fit come first in the next call.
  std::vector<int> ready() const {
    epoll_event events[64];
    std::vector<int> keys;
    for (int i = 0, count = epoll_wait(epoll_.get(), events, std::size(events), 0); i < count; ++i)
      keys.push_back(events[i].data.fd);
    return keys;
  }

 private:
  Fd epoll_{epoll_create1(EPOLL_CLOEXEC)};
};

}  // namespace leakwatch
