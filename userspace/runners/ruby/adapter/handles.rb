# frozen_string_literal: true

module Leakwatch
  # The Ruby that opened each descriptor, and the descriptors that only the collector closed.
  module Handles
    MAX_TRACKED = 2000
    MAX_IN_A_TEST = 2000
    CREATED = %i[IO File Socket TCPSocket TCPServer UDPSocket UNIXSocket UNIXServer].freeze
    ACCEPTING = %i[Socket TCPServer UNIXServer].freeze
    # Ruby closes those that it opens for itself, as in IO.copy_stream, without calling `close`.
    OPENING_CALL = /\b(new|open|pipe)\z/.freeze
    Opened = Struct.new(:test, :type, :what, :frames)

    @unclosed = {} # by object id
    @alive = ObjectSpace::WeakMap.new
    @observed = []
    @count = 0

    class << self
      # Again after a library has been loaded, which may have brought the sockets.
      def watch
        observe_closing if @observed.empty?
        (CREATED - @observed).each do |name|
          next if !Object.const_defined?(name) || Object.autoload?(name)

          @observed << name
          observe_opening(Object.const_get(name), ACCEPTING.include?(name))
        end
      end

      def after_test
        @count = 0
        @unclosed.keys.each do |id| # rubocop:disable Style/HashEachMethods -- other threads add to it
          opened = @unclosed[id]
          io = @alive[id]
          @unclosed.delete(id) if io.nil? || io.closed? || !io.autoclose?
          Marker.mark("dropped,type=#{opened.type}", opened.test, opened.what, frames: opened.frames) if opened && !io
        end
      end

      # Closing a file can release a lock or a port, so a collection between tests must not.
      def keeping_open
        held = @unclosed.keys.map { |id| @alive[id] }
        yield
        held.clear
      end

      private

      def observe_closing
        %i[close close_read close_write].each do |name|
          Observer.after(IO, name, depth: 0) { |io| @unclosed.delete(io.__id__) if io.closed? }
        end
      end

      def observe_opening(owner, accepts)
        Observer.after(owner, :initialize) { |io, _, callers| opened(io, callers) }
        return unless accepts

        %i[accept accept_nonblock].each do |name|
          Observer.after(owner, name) { |_, result, callers| opened(result.is_a?(Array) ? result[0] : result, callers) }
        end
      end

      def opened(io, callers)
        return unless io.is_a?(IO) && Marks.testing? && (@count += 1) <= MAX_IN_A_TEST

        call = callers.first.label[OPENING_CALL]
        # The frame of a method in C only repeats its caller's line.
        frames = Marker.frames_of(call ? callers.drop(1) : callers)
        Marker.mark("origin,fd=#{io.fileno}", '', frames: frames)
        track(io, call, frames) if call
      end

      def track(io, call, frames)
        kind = kind_of(io, call)
        return if kind.nil? || @unclosed.size >= MAX_TRACKED || !Marks.own_test

        @alive[io.__id__] = io
        @unclosed[io.__id__] = Opened.new(Marks.own_test, *kind, frames)
      end

      # IO.new only borrows a descriptor.
      def kind_of(io, call)
        return ['file', io.path] if io.is_a?(File)
        return ['pipe', ''] if call == 'pipe'

        ['socket', io.class.name] unless io.instance_of?(IO)
      end
    end
  end
end
