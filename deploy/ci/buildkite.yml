# For an agent whose host has the leakwatch service.
steps:
  - label: test
    # A doubled $ is left for the job's shell by `buildkite-agent pipeline upload`.
    command: |
      pytest || status=$$?
      leakwatch job --fail-on leak --markdown leakwatch.md --html leakwatch.html || status=$$?
      buildkite-agent annotate --context "leakwatch-$$BUILDKITE_JOB_ID" < leakwatch.md || true
      exit "$${status:-0}"
    artifact_paths: leakwatch.html
