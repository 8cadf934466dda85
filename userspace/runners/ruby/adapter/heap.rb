# frozen_string_literal: true

require 'objspace'

module Leakwatch
  # Reads the live heap, so that garbage is not called a leak.
  module Heap
    NOTABLE_BYTES = 512 << 10
    LARGE_BYTES = 16 << 20
    SLOT_BYTES = 40

    # Bound now, before any test can stub them.
    READ = File.method(:read)
    CLOCK = Process.method(:clock_gettime)
    STARTED = CLOCK.call(Process::CLOCK_MONOTONIC)

    @live_bytes = nil
    @collected_at_bytes = @grown_bytes = @seconds_spent = @seconds_wasted = 0

    class << self
      # The options of a marker. `test` is one that is ending; the last reading lets finalisers close files.
      def read(test: nil, last: false)
        earlier = @grown_bytes
        @grown_bytes = [rough_bytes - @collected_at_bytes, 0].max
        return '' if @live_bytes && @grown_bytes < enough_bytes && !last
        return '' if GC.disable # a suite that turned the collector off may rely on that

        GC.enable
        measure(test, last)
        ",heap=#{@live_bytes},earlier=#{earlier}"
      end

      private

      def seconds
        CLOCK.call(Process::CLOCK_MONOTONIC) - STARTED
      end

      # Collects after any notable growth while that is cheap for the suite, and after large growth always.
      # A suite that keeps memory is worth more time than one that only makes garbage.
      def enough_bytes
        cheap = @seconds_wasted < 1 + (seconds / 20) && @seconds_spent < 3 + (seconds / 4)
        cheap ? NOTABLE_BYTES : [LARGE_BYTES, @live_bytes / 8].max
      end

      # Cheap, and rises by at least as much as the live heap does.
      def rough_bytes
        resident_kib = READ.call('/proc/self/status').b[/^VmRSS:\s*(\d+)/, 1].to_i
        (resident_kib << 10) + (GC.stat(:heap_live_slots) * SLOT_BYTES) + GC.stat(:oldmalloc_increase_bytes)
      rescue StandardError
        0
      end

      def measure(test, last)
        started = seconds
        before = @live_bytes
        @live_bytes = collect(last)
        kept = before && @live_bytes - before >= NOTABLE_BYTES
        Allocations.after_reading(kept ? test : nil) unless last
        @collected_at_bytes = rough_bytes
        @grown_bytes = 0
        @seconds_spent += seconds - started
        @seconds_wasted += seconds - started unless kept
      end

      def collect(last)
        Marker.mark('collecting')
        last ? GC.start : Handles.keeping_open { GC.start }
        Marker.mark('collected')
        # Each thread counts its whole stack, touched or not.
        ObjectSpace.memsize_of_all - Thread.list.sum { |thread| ObjectSpace.memsize_of(thread) }
      end
    end
  end
end
