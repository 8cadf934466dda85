#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_settings.h"

// The operator's settings for the service.
namespace leakwatch {

// A process that matches every glob given becomes a run when it executes.
struct DiscoveryRule {
  std::string name;
  std::string command;      // the whole command line, words joined by spaces
  std::string user;         // a name or a number
  std::string cgroup;       // any of its cgroup paths
  std::string environment;  // NAME=glob
  bool ignore = false;      // what matches is left alone instead
};

struct StoreSettings {
  Bytes max_bytes = kGiB;
  double max_age_seconds = 30 * 86400;
};

// Where alerts go besides the log. A sink that is empty is off.
struct AlertSettings {
  bool enabled = true;
  bool stop_culprit = false;  // stop the run that a critical alert blames
  std::string webhook;
  std::string slack;
  std::string alertmanager;
  std::vector<std::string> command;
};

struct FleetSettings {
  std::string metrics_listen;  // "9464" or "address:port"
  std::string otlp_endpoint;
};

struct HostSettings {
  RunSettings run;  // the defaults of every run; its guards are ceilings that a run can only tighten
  bool discover = true;
  std::vector<DiscoveryRule> rules;
  StoreSettings store;
  AlertSettings alerts;
  FleetSettings fleet;
  std::string log_level = "info";
  std::string container_mount;  // a folder to keep the client, a socket and the adapters in
};

}  // namespace leakwatch
