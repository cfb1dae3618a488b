"""A rater in Chromium, whose keys are pressed by the tests."""


class Rater:
    def __init__(self, browser, url):
        self.page = browser.new_context().new_page()
        self.page.set_default_timeout(90_000)
        self.elsewhere = []
        # Routing would switch off the cache, and Label Studio's scripts take seconds to load.
        self.page.on("request", lambda request: self._note(request.url, url))

    def _note(self, address, own):
        if not address.startswith((own, "blob:", "data:")):
            self.elsewhere.append(address)

    def enter(self, address, email, password):
        self.page.goto(address)
        self.page.fill("#email", email)
        self.page.fill("#password", password)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def open(self, address, codebook=True):
        self.page.goto(address)
        self.page.wait_for_selector(".jk")
        if codebook:
            self.page.wait_for_selector(".jk-codebook")
            self.page.keyboard.press("Escape")
            self.page.wait_for_selector(".jk-codebook", state="hidden")

    @property
    def claim(self):
        return self.page.inner_text(".jk-field .lsf-richtext")

    @property
    def counter(self):
        return self.page.inner_text(".lsf-current-task__task-count")

    def back(self):
        """Go to the item before."""
        self.page.locator('[data-testid="prev-task"], :text("Go to Previous Task")').click()
        self.page.wait_for_selector(".jk input:checked", state="attached")

    def press(self, key):
        """Press a key once the item has been on the screen for long enough to take it."""
        self.page.wait_for_function("() => !Htx.isLoading && !Htx.isSubmitting")
        self.page.wait_for_timeout(300)
        self.page.keyboard.press(key)

    def send(self, keys=None):
        claim = self.claim
        with self.page.expect_response(lambda got: "/annotations" in got.url and got.request.method != "GET"):
            if keys:
                self.press(keys)
            else:
                self.page.click('button[name="submit"]')
        return claim

    def answer(self, key):
        """Answer the task on the screen with one key, wait for the next, and give the answered claim."""
        claim = self.send(key)
        self.page.wait_for_function(
            """claim => document.body.innerText.includes("completed")
                || (document.querySelector(".jk-field .lsf-richtext")?.innerText ?? claim) !== claim""",
            arg=claim,
            polling=50,
        )
        return claim
