name: leakwatch
description: >-
  Names the test that leaks. Put it before the tests: it sets leakwatch up and starts watching,
  and reports in the step summary and annotations as the job ends.

inputs:
  release:
    description: >-
      The path or URL of a release's tarball, or of a folder that holds the tarballs and SHA256SUMS.
      By default, the release that has this action's tag
    default: ""
  sha256:
    description: The tarball's checksum. The step refuses any other file
    default: ""
  adapters:
    description: Whether to load the runners' adapters in the steps that follow (true or false)
    default: "true"
  fail-on:
    description: Fail the job on a finding of this severity or a higher one (leak, suspect or note)
    default: ""
  baseline:
    description: An earlier JSON report, or branch:NAME. Only what is new or clearly worse fails the job
    default: ""
  min-tests:
    description: With a gate, fail the job if fewer tests were seen
    default: ""

runs:
  using: node24
  main: start.mjs
  post: report.mjs
  post-if: always()
