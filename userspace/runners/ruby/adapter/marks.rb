# frozen_string_literal: true

%w[marker observer handles threads heap allocations].each { |name| require_relative name }

module Leakwatch
  # What happens at the boundaries of a test, whichever runner has it.
  module Marks
    @running = {} # by thread, innermost last: an example's description may change as it runs
    @pid = nil

    class << self
      def ready
        Marker.mark('ready')
      end

      def begin_test(runner, name)
        Leakwatch.add_exit_hook unless Leakwatch.exit_hook_pending?
        Threads.watch unless @pid
        Handles.watch
        @pid = Process.pid
        Marker.mark("begin,runner=#{runner}#{',thread' if Thread.current != Thread.main}#{Heap.read}", name)
        (@running[Thread.current] ||= []) << name
      end

      def end_test(outcome)
        name = @running[Thread.current]&.pop
        return unless name && @pid == Process.pid

        describe_leftovers
        Marker.mark("end,outcome=#{outcome}#{Heap.read(test: name)}", name)
      end

      def done
        return unless @pid == Process.pid && !testing?

        describe_leftovers
        Threads.name_spares
        Marker.mark("done#{Heap.read(last: true)}")
      end

      def testing?
        @running.values.any?(&:any?)
      end

      # The test of this thread, or else the only one that is running.
      def own_test
        tests = @running.values.filter_map(&:last)
        @running[Thread.current]&.last || (tests.first if tests.one?)
      end

      private

      # A suite may have stubbed anything.
      def describe_leftovers
        Handles.after_test
        Threads.after_test
      rescue StandardError
        nil
      end
    end
  end
end
