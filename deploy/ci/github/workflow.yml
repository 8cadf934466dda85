# A job on a runner whose host has the leakwatch service. The test step needs no change.
name: tests
on: [push, pull_request]

jobs:
  test:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: pytest
      # A copy of action.yml, from beside this file.
      - uses: ./.github/actions/leakwatch
        if: always()
        with:
          fail-on: leak
          html: leakwatch.html
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: leakwatch
          path: leakwatch.html
