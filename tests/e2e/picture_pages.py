"""Photographs each kind of page, light and dark, wide and narrow, and renews those in docs/images.

    /usr/bin/python3 tests/e2e/picture_pages.py FOLDER      FOLDER gets the pages and all their pictures
"""

import json
import shutil
import sys
from pathlib import Path

from browser import Browser
from harness import ROOT
from made_up import convert
from pages import IMPORTS, recorded_incident, temporary_project, watch_history, watch_shop

FRAGMENTS = {"run": f"#test={IMPORTS}"}
# The pictures in the docs, each down to the end of a part of its page.
FOR_DOCS = {"run": "#test .plots", "incident": "#timeline .plots", "history": "#timeline .plots"}


def write_pages(project, folder):
    shutil.copy(convert(project, watch_shop(project), "html"), folder / "run.html")
    shutil.copy(convert(project, recorded_incident("oom_kill"), "html"), folder / "incident.html")
    first, *_, last = watch_history(project, [6, 7, 6, 30, 6, 7, 6, 7, 48, 50, 49, 52, 50, 96, 98, 97])
    sides = [project.write(f"{i}.json", json.dumps(report)) for i, report in enumerate([first, last])]
    project.leakwatch("compare", *sides, "-o", folder / "compare.html", check=True)
    project.leakwatch("history", "saves", "-o", folder / "history.html", check=True)


def photograph(browser, width, last_part, picture):
    browser.resize(width, 1000, touch=width < 600)
    part = browser.find(last_part)
    bottom = browser.run("return arguments[0].getBoundingClientRect().bottom + scrollY", part)
    browser.resize(width, int(bottom) + 8, touch=width < 600)
    browser.driver.execute_async_script("scrollTo(0, 0), requestAnimationFrame(arguments[0])")
    browser.driver.save_screenshot(str(picture))


def main(folder):
    with temporary_project() as project:
        write_pages(project, folder)
    browser = Browser()
    try:
        for page in sorted(folder.glob("*.html")):
            browser.open(page, FRAGMENTS.get(page.stem, ""))
            for scheme in ["dark", "light"]:
                browser.prefer(scheme)
                for width in [390, 1200]:
                    photograph(browser, width, "footer", folder / f"{page.stem}-{scheme}-{width}.png")
            if page.stem in FOR_DOCS:
                photograph(browser, 1200, FOR_DOCS[page.stem], ROOT / f"docs/images/{page.stem}.png")
    finally:
        browser.close()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    main(Path(sys.argv[1]).resolve())
