#include "correlate/heap_ledger.h"

#include <doctest/doctest.h>

namespace leakwatch {

TEST_CASE("a rise in the live heap names a test only if it surely took most of it") {
  HeapLedger heap;
  const auto kept_by = [&](TestId test) { return heap.ledger().accounts().at(Owner::test(test)).bytes; };
  heap.read({10 * kMiB}, {1s}, {});
  heap.skip(Owner::test(0));
  heap.read({30 * kMiB, 15 * kMiB}, {2s}, Owner::test(1));
  CHECK(kept_by(0) < kMiB);
  CHECK(kept_by(1) < kMiB);

  heap.read({180 * kMiB, 15 * kMiB}, {3s}, Owner::test(2));
  CHECK(kept_by(2) == 150 * kMiB);
  heap.read({30 * kMiB}, {4s}, Owner::test(3));
  CHECK_FALSE(heap.ledger().accounts().contains(Owner::test(2)));
}

}  // namespace leakwatch
