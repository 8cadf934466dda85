# frozen_string_literal: true

# Marks RSpec's and minitest's tests for leakwatch. Every Ruby process in a run loads this, so it loads
# neither of them, but waits for their classes to be defined.
module Leakwatch
  # RSpec tells its reporter of each example. Wrapping the example itself would show in backtraces.
  module RSpecReporter
    def start(*)
      Marks.ready
      super
    end

    def example_started(example)
      super
      Marks.begin_test('RSpec', "#{example.file_path.delete_prefix('./')} > #{example.full_description.strip}")
    end

    def example_finished(example)
      Marks.end_test(example.execution_result.status.to_s.sub('pending', 'skipped'))
      super
    end
  end

  # One instance runs one test, with its setup and teardown.
  module MinitestTest
    def run(*)
      Marks.begin_test('minitest', "#{self.class.name}##{name}")
      result = super
      Marks.end_test(Leakwatch.outcome_of(self))
      result
    end
  end

  # Each class, the methods of it that are relied on, and what to put in front of it.
  WRAPPERS = {
    'RSpec::Core::Reporter' => [%i[start example_started example_finished], RSpecReporter],
    'Minitest::Test' => [%i[run], MinitestTest]
  }.freeze
  CLASS_NAME = Module.instance_method(:name)

  def self.outcome_of(test)
    return 'skipped' if test.skipped?

    test.passed? ? 'passed' : 'failed'
  end

  def self.wrap(defined_class)
    methods, wrapper = WRAPPERS[CLASS_NAME.bind(defined_class).call]
    return unless wrapper && methods.all? { |method| defined_class.method_defined?(method) }

    require_relative 'marks'
    defined_class.prepend(wrapper)
  end

  TracePoint.trace(:end) { |point| wrap(point.self) }

  # Exit hooks run last to first, and minitest runs its tests in one.
  at_exit { Marks.done if const_defined?(:Marks, false) }
end
