"""A report in a browser, as its reader uses it."""

from urllib.parse import quote

from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import WebDriverWait

from jaxnrt.report import write_html


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def open(self, model, width=1280, **options):
        write_html(model, self.folder / "page.html", **options)
        self.load(self.folder / "page.html", width)

    def load(self, path, width=1280):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.get(path.as_uri())
        self.wait("#view h1")

    def wait(self, selector):
        self.until(lambda: self.texts(selector))

    def settle(self):
        """Until the view is that of the address."""
        script = "return document.getElementById('view').dataset.address === location.hash"
        self.until(lambda: self.browser.execute_script(script))

    def go(self, address):
        self.browser.execute_script("location.hash = arguments[0]", f"#/{address}")
        self.settle()

    def press(self, *keys):
        ActionChains(self.browser, 0).send_keys(*keys).perform()
        self.settle()

    def search(self, words):
        self.go(f"search/{quote(words, safe='')}")
        return self.texts("#view .stack:first-child .card:first-child li a")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        """Away from the edges, where the sticky bars would take the click."""
        element = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def tool(self, label):
        """Click the button with these words."""
        self.browser.execute_script("scrollTo(0, 0)")
        self.browser.find_element("xpath", f"//button[.='{label}']").click()
        self.settle()

    def back(self):
        self.browser.back()
        self.settle()

    def focused(self, attribute="textContent"):
        return self.browser.switch_to.active_element.get_attribute(attribute)

    def until(self, is_done):
        WebDriverWait(self.browser, 30, 0.01).until(lambda _: is_done())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)"
        return self.browser.execute_script(script, selector)

    def download(self, button, name):
        target = {"behavior": "allow", "downloadPath": str(self.folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", target)
        self.click(button)
        return WebDriverWait(self.browser, 30, 0.05).until(
            lambda _: next((path for path in self.folder.glob(name) if path.stat().st_size), None)
        )

    def assert_sound(self):
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script(
            "return [window.ran, performance.getEntriesByType('resource').length,"
            "document.documentElement.scrollWidth > document.documentElement.clientWidth,"
            "/NaN|undefined|Infinity/.test(document.querySelector('main').innerHTML)]"
        ) == [None, 0, False, False]
