#include "correlate/heap_ledger.h"

#include <doctest/doctest.h>

namespace leakwatch {

TEST_CASE("a rise in the live heap names a test only if it surely took most of it") {
  HeapLedger heap;
  const auto kept_by = [&](TestId test) { return heap.ledger().accounts().at(Owner::test(test)).bytes; };
  heap.read(1s, 10 * kMiB, 0, {});
  heap.skip(Owner::test(0));
  heap.read(2s, 30 * kMiB, 15 * kMiB, Owner::test(1));
  CHECK(kept_by(0) < kMiB);
  CHECK(kept_by(1) < kMiB);

  heap.read(3s, 180 * kMiB, 15 * kMiB, Owner::test(2));
  CHECK(kept_by(2) == 150 * kMiB);
  heap.read(4s, 30 * kMiB, 0, Owner::test(3));
  CHECK_FALSE(heap.ledger().accounts().contains(Owner::test(2)));
}

}  // namespace leakwatch
