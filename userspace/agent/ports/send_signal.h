#pragma once

#include "model/process_control.h"

namespace leakwatch {

// As ProcessControl::send has it.
SignalOutcome send_signal(Identity identity, int signal, const Viewer& authority);

}  // namespace leakwatch
