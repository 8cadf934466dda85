"""Times each format, and the opening of the page, for a run of 100,000 tests.

    /usr/bin/python3 tests/bench/formats.py
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import made_up  # noqa: E402
from browser import Browser  # noqa: E402
from harness import LEAKWATCH  # noqa: E402

PAGE_BYTES = 10_000_000
PAGE_SECONDS = 2


def timed(*words):
    start = time.monotonic()
    subprocess.run([LEAKWATCH, *words], check=True)
    return time.monotonic() - start


def main(folder):
    digests = (hashlib.sha1(b"%d" % i).hexdigest() for i in range(100_000))
    names = [
        f"tests/integration/test_{i // 200}.py::TestOrders::test_totals[{d}]" for i, d in enumerate(digests)
    ]
    source = folder / "source.json"
    source.write_text(json.dumps(made_up.report(names, workers=8)))
    timed("report", source, "-o", source)  # now it has every key, as a real one does

    print("Each time includes reading the JSON report.")
    for format_ in ["text", "json", "html", "markdown", "junit", "perfetto"]:
        target = folder / f"report.{format_}"
        seconds = timed("report", source, "--format", format_, "-o", target)
        print(f"{format_:<10} {seconds:5.2f} s {target.stat().st_size / 1e6:6.1f} MB")
    print(f"{'compare':<10} {timed('compare', source, source, '-o', folder / 'comparison'):5.2f} s")

    browser = Browser()
    try:
        opening = sorted(browser.open(folder / "report.html") for _ in range(5))[2]
    finally:
        browser.close()
    print(f"The page opens in {opening:.2f} s, the median of 5.")
    return opening < PAGE_SECONDS and (folder / "report.html").stat().st_size < PAGE_BYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else "A target was missed.")
