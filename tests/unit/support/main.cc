#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "leakwatch.h"

int main(int argc, char** argv) {
  // Property tests are the same on every run, unless the caller asks for another seed.
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  return doctest::Context(argc, argv).run();
}
