# frozen_string_literal: true

# Marks the tests of RSpec, minitest and test-unit for leakwatch. Every Ruby process in a run loads this, so
# it loads none of them, but waits for their classes to be defined.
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

  # test-unit tells its listeners of each test, before its setup and after its teardown.
  module TestUnitMediator
    def notify_listeners(channel, *arguments)
      test = arguments.first
      case channel.to_s
      when 'Test::Unit::UI::TestRunnerMediator::STARTED' then Marks.ready
      when 'Test::Unit::TestCase::STARTED::OBJECT' then return super.tap { Marks.begin_test('test-unit', test.name) }
      when 'Test::Unit::TestCase::FINISHED::OBJECT'
        Marks.end_test(test.passed? && test.interrupted? ? 'skipped' : Leakwatch::OUTCOMES[test.passed?])
      end
      super
    end
  end

  OUTCOMES = { true => 'passed', false => 'failed' }.freeze

  # Each class, the methods of it that are relied on, and what to put in front of it.
  WRAPPERS = {
    'RSpec::Core::Reporter' => [%i[start example_started example_finished], RSpecReporter],
    'Minitest::Test' => [%i[run], MinitestTest],
    'Test::Unit::UI::TestRunnerMediator' => [%i[notify_listeners], TestUnitMediator]
  }.freeze
  CLASS_NAME = Module.instance_method(:name)

  def self.outcome_of(test)
    return 'skipped' if test.skipped?

    test.passed? ? 'passed' : 'failed'
  end

  def self.wrap(defined_class)
    name = CLASS_NAME.bind(defined_class).call
    Handles.watch if name == 'UDPSocket' && const_defined?(:Marks, false) && Marks.testing?
    methods, wrapper = WRAPPERS[name]
    return unless wrapper && methods.all? { |method| defined_class.method_defined?(method) }

    require_relative 'marks'
    defined_class.prepend(wrapper)
  end

  def self.loaded(name)
    name.split('::').reduce(Object) { |scope, part| scope.const_get(part, false) if defines?(scope, part) }
  end

  def self.defines?(scope, name)
    scope&.const_defined?(name, false) && !scope.autoload?(name)
  end

  # Exit hooks run last to first, and minitest and test-unit run their tests in one. If `ruby -r` loaded
  # the runner, its hook is older than this one, and Marks adds another.
  def self.exit_hook_pending?
    @exit_hook_pending
  end

  def self.add_exit_hook
    @exit_hook_pending = true
    at_exit do
      @exit_hook_pending = false
      Marks.done if const_defined?(:Marks, false)
    end
  end

  if RUBY_ENGINE == 'ruby' && RUBY_VERSION >= '2.7'
    WRAPPERS.each_key { |name| loaded(name)&.then { |defined_class| wrap(defined_class) } }
    TracePoint.trace(:end) { |point| wrap(point.self) }
    add_exit_hook
  end
end
