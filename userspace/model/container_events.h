#pragma once

#include "model/container.h"

// The events that tell of containers. Each `id` has 64 hex digits.
namespace leakwatch {

// The first three come from the probes, and only prompt the engine to publish the others.

// A process has sent a container engine a request, of which this is all that is kept.
struct ContainerRequested {
  enum class Verb { start, exec };

  Verb verb = Verb::start;
  std::string reference;  // an id, the start of one, or a name
  std::string engine;     // the address of the socket
  unsigned engine_uid = 0;
};

// A container's cgroup has got its first process, or lost its last. It belongs to no run.
struct ContainerCgroupChanged {
  std::string id;
  std::string cgroup;
  bool is_populated = false;
};

// A process has made a TCP connection.
struct PeerConnected {
  std::string host;
  int port = 0;
};

// The run has started it, or has started it again. The event's pid asked for that.
struct ContainerStarted {
  std::string id;
  std::string engine;
  unsigned engine_uid = 0;
  std::vector<int> tests;
};

struct ContainerDescribed {
  std::string id;
  std::string name;
  std::string image;
  ContainerCleanup cleanup = ContainerCleanup::by_its_starter;
};

// What it holds, besides those of its processes that are the run's own.
struct ContainerSampled {
  std::string id;
  Bytes bytes = 0;
};

struct ContainerEnded {
  std::string id;
};

// The kernel killed a process for memory, in a container that the run or its job started, or that it used.
struct ContainerKilled {
  std::string id;
  std::string program;
  Bytes bytes = 0;  // that the process held
  std::optional<Bytes> limit_bytes;
  std::vector<int> tests;        // that were running
  bool tests_connected = false;  // and they had connected to it
};

}  // namespace leakwatch
