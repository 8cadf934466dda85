name: leakwatch summary
description: >-
  Puts what the host's leakwatch service saw of this job into the step summary and annotations.
  Make it the last step, with `if: always()`.

inputs:
  fail-on:
    description: Fail the step on a finding of this severity or a higher one (leak, suspect or note)
    default: ""
  baseline:
    description: An earlier JSON report, or branch:NAME. Only what is new or clearly worse fails the step
    default: ""
  min-tests:
    description: With a gate, fail the step if fewer tests were seen
    default: ""
  json:
    description: Where to write the JSON report
    default: ""
  html:
    description: Where to write the HTML page
    default: ""
  junit:
    description: Where to write the JUnit report
    default: ""

runs:
  using: composite
  steps:
    - name: Summarise the job
      shell: bash
      # Inputs travel in the environment, so that none is ever read as part of the script.
      env:
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_MIN_TESTS: ${{ inputs.min-tests }}
        INPUT_JSON: ${{ inputs.json }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_JUNIT: ${{ inputs.junit }}
      run: |
        if ! command -v leakwatch >/dev/null; then
          echo "::warning title=leakwatch::leakwatch is not installed on this runner, so nothing was checked."
          # A gate that checked nothing must not pass.
          [[ -z $INPUT_FAIL_ON$INPUT_BASELINE ]]
          exit
        fi
        leakwatch job \
          ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} \
          ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"} \
          ${INPUT_MIN_TESTS:+"--min-tests=$INPUT_MIN_TESTS"} \
          ${INPUT_JSON:+"--json=$INPUT_JSON"} \
          ${INPUT_HTML:+"--html=$INPUT_HTML"} \
          ${INPUT_JUNIT:+"--junit=$INPUT_JUNIT"}
