#pragma once

#include <string>

#include "model/pressure.h"

// A notice in the JSON that each receiver expects.
namespace leakwatch {

std::string webhook_payload(const Notice& notice);
std::string slack_payload(const Notice& notice);

// `now` is in Unix seconds. Alertmanager resolves a firing alert by itself unless it is sent again.
std::string alertmanager_payload(const Notice& notice, double now);

// The address that takes alerts, from the server's.
std::string alertmanager_endpoint(std::string url);

}  // namespace leakwatch
