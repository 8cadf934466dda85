# frozen_string_literal: true

module Leakwatch
  # Sends leakwatch's markers.
  module Marker
    MAX_NAME_BYTES = 1000
    MAX_PATH_BYTES = 4000
    DEPTH = 20
    ESCAPES = { '%' => '%25', "\0" => '%00', "\n" => '%0A', "\t" => '%09' }.freeze

    SOCKET = ENV.fetch('LEAKWATCH_MARKER_SOCKET', '')
    require_relative 'watcher' unless SOCKET.empty?

    # Bound now, before any test can stub it.
    DELIVER = SOCKET.empty? ? File.method(:readable_real?) : Watcher.new(SOCKET)

    class << self
      # A frame is a function, a file and a line. The outermost are left off if they do not fit.
      def mark(verb, *fields, frames: [])
        path = "/dev/null/leakwatch/1/#{verb}#{',lang=ruby' if frames.any?}/#{fields.map { encode(_1) }.join("\n")}"
        frames.each do |frame|
          line = "\n#{frame.map { encode(_1) }.join("\t")}"
          break if path.bytesize + line.bytesize > MAX_PATH_BYTES

          path += line
        end
        DELIVER.call(path)
      end

      def frames_of(locations)
        frames = locations.map { |at| [at.label, at.absolute_path || at.path, at.lineno] }
        frames.reject { |_, file| file.nil? || file.start_with?(__dir__, '<internal:') }
      end

      private

      def encode(field)
        text = field.to_s.b
        text = "#{text[0, MAX_NAME_BYTES - 11]}#{'…'.b}#{text.sum(32).to_s(16)}" if text.size > MAX_NAME_BYTES
        text.gsub(/[%\0\n\t]/n, ESCAPES)
      end
    end
  end
end
