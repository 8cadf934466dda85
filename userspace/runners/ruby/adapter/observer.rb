# frozen_string_literal: true

module Leakwatch
  # Follows calls of Ruby's own methods. Tracing them instead would slow every call of a method in C.
  module Observer
    class << self
      # Yields the receiver, the result and the callers, after each call that returns. The method is replaced,
      # since a library that aliases a prepended method recurses for ever.
      def after(owner, name, depth: Marker::DEPTH, &observer)
        original = owner.instance_method(name)
        return if original.owner != owner || owner.frozen?

        hidden = owner.private_method_defined?(name)
        owner.alias_method(name, name) # so that -w says nothing of it
        owner.define_method(name, &replacement(original, depth, observer))
        owner.send(:ruby2_keywords, name)
        owner.send(:private, name) if hidden
      end

      def tell(observer, *facts)
        observer.call(*facts)
      rescue StandardError
        nil
      end

      # A method in C takes the place of its caller, which would be this file.
      def restore_backtrace(error)
        lines = error.backtrace
        first = lines&.index { |line| line.start_with?(__FILE__) }
        return if first.nil? || error.frozen?

        own = lines.drop(first).take_while { |line| line.start_with?(__FILE__) }
        error.set_backtrace(lines.take(first) + moved(own[0...-2], lines.drop(first + own.size)))
      end

      private

      def moved(inner, callers)
        place = callers.first.to_s[/.*?:\d+/].to_s
        inner.map { |line| line.sub(/.*?:\d+/) { place } } + callers
      end

      def replacement(original, depth, observer)
        proc do |*arguments, &block|
          result = original.bind_call(self, *arguments, &block)
          Observer.tell(observer, self, result, ::Kernel.caller_locations(1, depth))
          result
        rescue ::Exception => e # rubocop:disable Lint/RescueException
          Observer.restore_backtrace(e)
          ::Kernel.raise e, cause: e.cause
        end
      end
    end
  end
end
