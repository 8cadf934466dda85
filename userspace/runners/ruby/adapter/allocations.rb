# frozen_string_literal: true

require 'objspace'

module Leakwatch
  # Where the memory that a test kept was allocated. Tracing slows every allocation, so it is done for the
  # first tests, and again after a test that kept memory. LEAKWATCH_MEMORY_STACKS=1 keeps it on.
  module Allocations
    OBJECTS_IN_A_SPELL = ENV['LEAKWATCH_MEMORY_STACKS'] == '1' ? Float::INFINITY : 300_000
    MAX_SPELLS = 8
    MAX_SITES = 3

    @spells = 0
    @stop_at = nil # a count of allocated objects
    @generation = 0

    class << self
      # `test` is given if it kept enough to be worth naming.
      def after_reading(test)
        describe(test) if test && @traced
        @generation = GC.count
        @traced = !@stop_at.nil?
        start if test || @spells.zero?
      end

      private

      # Before 3.1, tracing could crash a process that compacts its heap.
      def start
        return if @stop_at || (@spells += 1) > MAX_SPELLS || RUBY_VERSION < '3.1'

        @stop_at = GC.stat(:total_allocated_objects) + OBJECTS_IN_A_SPELL
        @traced = true
        ObjectSpace.trace_object_allocations_start
        check_after_next_collection
      end

      # A finaliser is the one way to act in the middle of a test without a thread.
      def check_after_next_collection
        ObjectSpace.define_finalizer(Object.new, method(:check))
      end

      def check(_id)
        return check_after_next_collection if GC.stat(:total_allocated_objects) < @stop_at

        ObjectSpace.trace_object_allocations_stop
        @stop_at = nil
      end

      def describe(test)
        sites = Hash.new(0)
        ObjectSpace.each_object { |object| sites[site_of(object)] += ObjectSpace.memsize_of(object) if new?(object) }
        sites.max_by(MAX_SITES, &:last).each do |frame, bytes|
          Marker.mark("origin,memory,bytes=#{bytes}", test, frames: [frame])
        end
      end

      # A thread counts its whole stack, touched or not.
      def new?(object)
        return false if (ObjectSpace.allocation_generation(object) || -1) < @generation

        file = ObjectSpace.allocation_sourcefile(object)
        file && !file.start_with?(__dir__) && !(Thread === object) # rubocop:disable Style/CaseEquality
      end

      def site_of(object)
        [ObjectSpace.allocation_method_id(object) || '<block>', ObjectSpace.allocation_sourcefile(object),
         ObjectSpace.allocation_sourceline(object)]
      end
    end
  end
end
