"""Headless Chromium, watched for console messages and for requests."""

import json
import os
import shutil
from urllib.parse import parse_qsl

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars""".split()


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.resize(1280, 1000)

    def resize(self, width, height, touch=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": touch})

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, path, fragment=""):
        """Returns the seconds that the page took to be ready."""
        if self.driver.current_url.startswith(path.as_uri()):
            self.driver.get("about:blank")  # or only the fragment would change
        self.requests()
        self.driver.get(path.as_uri() + fragment)
        return (
            self.until(lambda: self.run("return performance.getEntriesByName('ready')[0]?.startTime")) / 1000
        )

    def until(self, condition):
        return WebDriverWait(self.driver, 30, poll_frequency=0.05).until(lambda _: condition())

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)", selector
        )

    def click(self, selector):
        """With the mouse, once it is clear of the bar at the top of the window."""
        self.mouse(*self.point_in(selector), "move", "press", "release")

    def point_in(self, selector, across=0.5, down=0.5):
        """A point of an element's first line, in the window. It is scrolled to if need be."""
        script = """const [node, across, down] = arguments;
            const { top, bottom } = node.getBoundingClientRect();
            if (top < 40 || bottom > innerHeight) node.scrollIntoView({ block: "center" });
            const box = node.getClientRects()[0];
            return [box.left + across * box.width, box.top + down * box.height];"""
        return self.run(script, self.find(selector), across, down)

    def mouse(self, x, y, *steps, held=False, **more):
        for step in steps:
            kind = {"move": "mouseMoved", "press": "mousePressed", "release": "mouseReleased"}[step]
            button = "left" if held or step != "move" else "none"
            event = {"type": kind, "x": x, "y": y, "button": button, "clickCount": 1, **more}
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def drag(self, start, end, **more):
        self.mouse(*start, "move", "press", **more)
        self.mouse(*end, "move", "release", held=True, **more)

    def touch(self, *frames):
        """Each frame is where the fingers are. They are lifted after the last."""
        kinds = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*frames, []]):
            points = [{"x": x, "y": y} for x, y in fingers]
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def address(self):
        return dict(parse_qsl(self.run("return location.hash.slice(1)")))

    def facts(self, selector):
        """The labels and values of a list of facts."""
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def rows(self, selector):
        """A table's rows, each by its columns' titles."""
        script = """return [...document.querySelectorAll(arguments[0] + " tbody tr")].map((row) =>
            Object.fromEntries([...row.cells].map((cell) => [cell.dataset.title, cell.textContent])))"""
        return self.run(script, selector)

    def console(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]

    def close(self):
        self.driver.quit()
