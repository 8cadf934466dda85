#include "model/version.h"

namespace leakwatch {

std::string_view version() { return LEAKWATCH_VERSION; }

}  // namespace leakwatch
