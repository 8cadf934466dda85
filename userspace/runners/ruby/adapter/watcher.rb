# frozen_string_literal: true

require 'socket'

module Leakwatch
  # Carries markers to a watcher in basic mode, which has no probes to hear them. See docs/basic-mode.md.
  class Watcher
    PATIENCE_SECONDS = 10

    # Bound now, before any test can stub them or the adapter observes them.
    OPEN = UNIXSocket.instance_method(:initialize)
    SELECT = IO.method(:select)
    PID = Process.method(:pid)

    def initialize(address)
      @address = address
      @socket = @pid = @inode = nil
    end

    # Returns when the watcher has looked at this process. An answer that is still to come, as after a
    # test's time limit has raised here, must not pass for the next.
    def call(path)
      answered = @address && exchange(connected, path)
    rescue SystemCallError, IOError
      nil
    ensure
      disconnect unless answered
    end

    private

    def exchange(socket, path)
      tid = Thread.current.respond_to?(:native_thread_id) ? Thread.current.native_thread_id : 0
      socket.send("#{tid} #{socket.fileno} ".b << path.b << 0, Socket::MSG_NOSIGNAL)
      while SELECT.call([socket], nil, nil, PATIENCE_SECONDS)
        answer = socket.read_nonblock(1, exception: false)
        return answer unless answer == :wait_readable # another thread has taken it
      end
      @address = nil
    end

    def connected
      return @socket if @pid == PID.call && open?

      disconnect
      socket = UNIXSocket.allocate
      OPEN.bind_call(socket, @address)
      socket.autoclose = false
      @pid = PID.call
      @inode = socket.stat.ino
      @socket = socket
    end

    # The suite may have closed its number, and opened something else under it.
    def open?
      @socket && @socket.stat.ino == @inode
    rescue SystemCallError, IOError
      false
    end

    def disconnect
      @socket.tap { _1.autoclose = true }.close if open?
      @socket = nil
    end
  end
end
