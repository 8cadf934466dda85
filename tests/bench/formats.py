"""Times each format, and how the page opens and answers, for a run of 100,000 tests.

    /usr/bin/python3 tests/bench/formats.py [PAGE]      With PAGE, only that page is timed
"""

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
ANSWER_SECONDS = 0.1

# From the event until the frame that shows its result has been drawn. Each is a new state of the page.
ANSWERS = """
const [kind, values, done] = arguments;
const search = document.querySelector("#tests input");
const plots = document.querySelector("#timeline .plots");
const actions = {
  search: (text) => ((search.value = text), search.dispatchEvent(new Event("input"))),
  zoom: (key) => plots.dispatchEvent(new KeyboardEvent("keydown", { key })),
  "open a test": (row) => document.querySelectorAll("#tests tbody a")[row].click(),
};
const drawn = () => new Promise((then) => requestAnimationFrame(() => setTimeout(then)));
(async () => {
  (kind === "search" ? search : plots).focus();
  const seconds = [];
  for (const value of values) {
    await drawn();
    const [start, before] = [performance.now(), location.hash];
    actions[kind](value);
    await drawn();
    seconds.push(location.hash === before ? null : (performance.now() - start) / 1000);
  }
  done(seconds);
})();
"""
ACTIONS = {
    "search": ["t", "te", "test_1", "test_12", "orders 3f", "totals[a1b", "nothing", ""],
    "zoom": list("++++--0+0"),
    "open a test": list(range(5)),
}


def timed(*words):
    start = time.monotonic()
    subprocess.run([LEAKWATCH, *words], check=True)
    return time.monotonic() - start


def main(folder):
    source = folder / "source.json"
    source.write_text(json.dumps(made_up.huge_report()))
    timed("report", source, "-o", source)  # now it has every key, as a real one does

    print("Each time includes reading the JSON report.")
    for format_ in ["text", "json", "html", "markdown", "junit", "perfetto"]:
        target = folder / f"report.{format_}"
        seconds = timed("report", source, "--format", format_, "-o", target)
        print(f"{format_:<10} {seconds:5.2f} s {target.stat().st_size / 1e6:6.1f} MB")
    print(f"{'compare':<10} {timed('compare', source, source, '-o', folder / 'comparison'):5.2f} s")
    return time_page(folder / "report.html")


def time_page(page):
    browser = Browser()
    try:
        opening = sorted(browser.open(page) for _ in range(5))[2]
        answers = {
            kind: sorted(browser.driver.execute_async_script(ANSWERS, kind, values))
            for kind, values in ACTIONS.items()
        }
    finally:
        browser.close()
    print(f"The page opens in {opening:.2f} s, the median of 5.")
    for kind, seconds in answers.items():
        median, slowest = seconds[len(seconds) // 2], seconds[-1]
        print(f"{kind:<12} {1000 * median:4.0f} ms; the slowest of {len(seconds)}, {1000 * slowest:.0f} ms")
    is_small = page.stat().st_size < PAGE_BYTES
    return is_small and opening < PAGE_SECONDS and max(answers["search"] + answers["zoom"]) < ANSWER_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        is_met = time_page(Path(sys.argv[1]).resolve()) if sys.argv[1:] else main(Path(scratch))
        sys.exit(0 if is_met else "A target was missed.")
