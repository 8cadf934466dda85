# For a runner whose host has the leakwatch service.
test:
  script:
    # The summary comes whether or not the tests pass. It is not in after_script, which cannot fail a job.
    - pytest || status=$?
    - leakwatch job --fail-on leak --junit leakwatch.xml --html leakwatch.html
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [leakwatch.html]
    reports:
      junit: leakwatch.xml
