import shutil
import tempfile
from pathlib import Path

import pytest

from harness import Project
from made_up import convert
from pages import temporary_project, watch_shop


@pytest.fixture
def project():
    # Not tmp_path: a socket's path must be short, and other users must be able to enter it.
    base = Path(tempfile.mkdtemp(prefix="lw-"))
    base.chmod(0o755)
    made = Project(base)
    yield made
    made.close()
    shutil.rmtree(base, ignore_errors=True)


@pytest.fixture(scope="module")
def browser():
    from browser import Browser  # only the tests of pages need Selenium

    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def show(browser, project):
    """Opens a report, an incident or a page. Whatever the test then does, it must stay quiet and offline."""
    pages = []

    def show(document, fragment=""):
        pages.append(document if isinstance(document, Path) else convert(project, document, "html"))
        browser.open(pages[-1], fragment)
        return pages[-1]

    browser.prefer("light")
    browser.resize(1280, 1000)
    yield show
    assert browser.console() == []
    assert {url.split("#")[0] for url in browser.requests()} <= {"data:,", *map(Path.as_uri, pages)}


@pytest.fixture(scope="session")
def shop_report():
    with temporary_project() as project:
        return watch_shop(project)
