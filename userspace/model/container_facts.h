#pragma once

#include "model/container_events.h"

namespace leakwatch {

// Where to ask about a container, or to have it removed.
struct ContainerEngine {
  std::string address;  // a socket's path, or kPodmanCommand
  unsigned uid = 0;
  std::string bundle;  // for Podman's command: the container's folder in its storage
};

// What an engine tells of a container. Its environment and its command are never kept.
struct ContainerProfile {
  std::string name;
  std::string image;
  bool is_complete = false;  // it has finished starting, and so has its addresses
  std::vector<std::string> addresses;
  std::vector<std::string> gateways;  // the host's addresses on its networks
  std::vector<int> published_ports;
  ContainerCleanup cleanup = ContainerCleanup::by_its_starter;
  std::string reaper_session;  // Testcontainers' label, which is also in the name of its reaper
  std::optional<Bytes> limit_bytes;
};

// One container of one run, before anything is judged. Tests are places in the run's own table.
struct ContainerFacts {
  Container container;
  std::vector<int> tests;               // that started it
  std::optional<ContainerKilled> kill;  // the first
};

}  // namespace leakwatch
