# frozen_string_literal: true

module Leakwatch
  # The name of each thread, and the line that started it.
  module Threads
    MAX_TRACKED = 2000
    STACK_SIGNAL = 37

    # Bound now, before any test can stub them.
    WRITE = File.method(:write)
    LIST = Dir.method(:children)
    THREADS = Thread.method(:list)

    @starts = {} # by object id
    @described = []

    class << self
      def watch
        @described = THREADS.call.map(&:__id__)
        Observer.after(Thread, :initialize) do |thread, _, callers|
          @starts.shift if @starts.size >= MAX_TRACKED
          @starts[thread.__id__] = callers.drop(1)
        end
      end

      # A thread has no id of the kernel's until it has first run, and none at all before Ruby 3.1.
      def after_test
        return unless Thread.method_defined?(:native_thread_id)

        started = THREADS.call.select(&:native_thread_id)
        started.each { |thread| describe(thread) unless @described.include?(thread.__id__) }
        @described = started.map(&:__id__)
      end

      # Ruby keeps an ended thread for a few seconds, in case another is wanted.
      def name_spares
        spare = LIST.call('/proc/self/task').map(&:to_i) - THREADS.call.map(&:native_thread_id) - [Process.pid]
        spare.each { |id| WRITE.call("/proc/self/task/#{id}/comm", 'ruby-spare') }
      rescue StandardError
        nil
      end

      private

      # Thread.start calls no `initialize`, but the outermost frame of any thread is its block.
      def describe(thread)
        frames = Marker.frames_of(@starts.delete(thread.__id__) || Array(thread.backtrace_locations).last(1))
        function, file = frames.first
        name = thread.name || (file && "of #{function.sub(/\Ablock (\(.*?\) )?in /, '')} (#{file[%r{[^/]*\z}]})")
        Marker.mark("origin,tid=#{thread.native_thread_id}", name, frames: frames)
      end
    end

    # The agent sends this just before it ends a run that has stalled or passed a ceiling.
    trap(STACK_SIGNAL) do
      stacks = THREADS.call.map do |thread|
        frames = Array(thread.backtrace_locations).reject { |frame| frame.path&.start_with?(__dir__) }
        ["\"#{thread.name || thread.inspect}\"", *frames.map { |at| "\tat #{at.label}(#{at.path}:#{at.lineno})" }]
      end
      [*stacks.flatten, 'leakwatch: end of stacks'].each { |line| STDERR.syswrite("#{line}\n") }
    end
  end
end
