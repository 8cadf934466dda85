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

TEST_CASE("a fall cancels the tests that filled a fixture, and not a start-up of the same size") {
  HeapLedger heap;
  heap.read({20 * kMiB}, {1s}, {});
  for (int test = 0; test < 10; ++test) heap.read({(22 + 2 * test) * kMiB}, {2s}, Owner::test(test));
  heap.read({40 * kMiB + 9 * kKiB}, {3s}, Owner::test(10));
  heap.read({20 * kMiB + 9 * kKiB}, {4s}, Owner::test(11));
  CHECK(heap.ledger().accounts().size() == 2);
  CHECK(heap.ledger().accounts().at(Owner{}).bytes == 20 * kMiB);
}

TEST_CASE("a fall cancels the rise of its own size, and not a later one that is nearly as large") {
  HeapLedger heap;
  heap.read({0}, {1s}, {});
  heap.read({133 * kMiB}, {2s}, Owner::test(0));
  heap.read({260 * kMiB}, {3s}, Owner::test(1));
  heap.read({127 * kMiB}, {4s}, Owner::test(2));
  CHECK(heap.ledger().accounts().at(Owner::test(1)).bytes == 127 * kMiB);
}

TEST_CASE("with a pool, mapped pages count, and free or untouched ones do not") {
  HeapLedger heap;
  const auto live_at = [&](Bytes live, Bytes pool, Bytes process) {
    heap.read({.live_bytes = live * kMiB, .pool_bytes = pool * kMiB}, {1s, process * kMiB}, Owner::test(0));
    return heap.live_bytes() / kMiB;
  };
  CHECK(live_at(10, 10, 15) == 10);
  CHECK(live_at(310, 310, 15) == 10);
  CHECK(live_at(10, 300, 305) == 10);
  CHECK(live_at(10, 300, 405) == 110);
  CHECK_FALSE(heap.is_in_heap(Owner::test(0)));
}

}  // namespace leakwatch
