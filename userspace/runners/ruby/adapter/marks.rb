# frozen_string_literal: true

require 'objspace'

module Leakwatch
  # Sends the markers, with the size of the live heap, so that garbage is not called a leak.
  module Marks
    MAX_NAME_BYTES = 1000
    NOTABLE_BYTES = 512 << 10
    LARGE_BYTES = 16 << 20
    SLOT_BYTES = 40
    STACK_SIGNAL = 37

    # Bound now, before any test can stub them.
    ACCESS = File.method(:readable_real?)
    READ = File.method(:read)
    WRITE = File.method(:write)
    LIST = Dir.method(:children)
    CLOCK = Process.method(:clock_gettime)
    STARTED = CLOCK.call(Process::CLOCK_MONOTONIC)

    @running = {} # by thread, innermost last: an example's description may change as it runs
    @live_bytes = nil
    @collected_at_bytes = @grown_bytes = @seconds_spent = 0

    # The agent sends this just before it ends a run that has stalled or passed a ceiling.
    trap(STACK_SIGNAL) do
      stacks = Thread.list.map do |thread|
        frames = Array(thread.backtrace_locations).reject { |frame| frame.path == __FILE__ }
        ["\"#{thread.name || thread.inspect}\"", *frames.map { |at| "\tat #{at.label}(#{at.path}:#{at.lineno})" }]
      end
      [*stacks.flatten, 'leakwatch: end of stacks'].each { |line| STDERR.syswrite("#{line}\n") }
    end

    class << self
      def ready
        mark('ready')
      end

      def begin_test(runner, name)
        @pid = Process.pid
        (@running[Thread.current] ||= []) << name
        mark("begin,runner=#{runner}#{',thread' if Thread.current != Thread.main}#{heap_options}", name)
      end

      def end_test(outcome)
        name = @running[Thread.current]&.pop
        mark("end,outcome=#{outcome}#{heap_options}", name) if name && @pid == Process.pid
      end

      def done
        return unless @pid == Process.pid && @running.values.all?(&:empty?)

        name_spare_threads
        mark("done#{heap_options(always: true)}")
      end

      def mark(verb, name = '')
        text = name.b
        text = "#{text[0, MAX_NAME_BYTES - 11]}#{'…'.b}#{text.sum(32).to_s(16)}" if text.size > MAX_NAME_BYTES
        ACCESS.call("/dev/null/leakwatch/1/#{verb}/#{text.gsub('%', '%25').gsub("\0", '%00')}")
      end

      private

      def seconds
        CLOCK.call(Process::CLOCK_MONOTONIC) - STARTED
      end

      # Cheap, and rises by at least as much as the live heap does.
      def rough_bytes
        (READ.call('/proc/self/statm').split[1].to_i * 4096) + (GC.stat(:heap_live_slots) * SLOT_BYTES) +
          GC.stat(:oldmalloc_increase_bytes)
      rescue StandardError
        0
      end

      # Collects after any notable growth while that is cheap for the suite, and after large growth always.
      def heap_options(always: false)
        earlier = @grown_bytes
        @grown_bytes = [rough_bytes - @collected_at_bytes, 0].max
        enough = @seconds_spent < 1 + (seconds / 20) ? NOTABLE_BYTES : [LARGE_BYTES, @live_bytes.to_i / 8].max
        return '' if @live_bytes && @grown_bytes < enough && !always
        return '' if GC.disable # a suite that turned the collector off may rely on that

        GC.enable
        ",heap=#{collect},earlier=#{earlier}"
      end

      def collect
        started = seconds
        mark('collecting')
        GC.start
        mark('collected')
        @collected_at_bytes = rough_bytes
        @grown_bytes = 0
        # Each thread counts its whole stack, touched or not.
        @live_bytes = ObjectSpace.memsize_of_all - Thread.list.sum { |thread| ObjectSpace.memsize_of(thread) }
      ensure
        @seconds_spent += seconds - started
      end

      # Ruby keeps an ended thread for a few seconds, in case another is wanted.
      def name_spare_threads
        spare = LIST.call('/proc/self/task').map(&:to_i) - Thread.list.map(&:native_thread_id) - [@pid]
        spare.each { |id| WRITE.call("/proc/self/task/#{id}/comm", 'ruby-spare') }
      rescue StandardError
        nil
      end
    end
  end
end
