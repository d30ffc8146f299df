import json
import os
import shutil
import subprocess
import time

import pytest

NAMES = ["chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if not found:
        pytest.fail("no Chromium found: put it on PATH, or name it in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that reaches only files and loopback; `page.refused` lists what else it asked for."""
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(60_000)
    page.refused = []
    page.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "blob:", "file:")),
        lambda route: (page.refused.append(route.request.url), route.abort()),
    )
    yield page
    page.close()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """Send a WebDriver BiDi command to a stock Firefox, which Playwright cannot drive."""
    from websocket import create_connection

    found = shutil.which("firefox-esr") or shutil.which("firefox")
    if not found:
        pytest.skip("no Firefox on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("app.normandy.enabled", false);\n'
    )
    options = ["--headless", "--offline", "--no-remote", "--remote-debugging-port=0"]
    with subprocess.Popen([found, *options, "--profile", profile]) as process:
        try:
            port, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "no Firefox"
                time.sleep(0.2)
            address = f"ws://127.0.0.1:{json.loads(port.read_text())['ws_port']}/session"
            socket = create_connection(address, timeout=120, suppress_origin=True)

            def send(method, **parameters):
                socket.send(json.dumps({"id": 0, "method": method, "params": parameters}))
                answer = json.loads(socket.recv())
                assert answer["type"] == "success", answer
                return answer["result"]

            send("session.new", capabilities={})
            yield send
        finally:
            process.terminate()


@pytest.fixture(params=["chromium", "firefox"])
def on_phone(request):
    """Open a file in a window 390 pixels wide, and return the text that a script gives there."""
    size = {"width": 390, "height": 844}
    if request.param == "chromium":
        page = request.getfixturevalue("page")
        page.set_viewport_size(size)
        return lambda path, script: page.goto(path.as_uri()) and page.evaluate(script)

    send = request.getfixturevalue("firefox")
    tab = send("browsingContext.create", type="tab")
    send("browsingContext.setViewport", context=tab["context"], viewport=size)

    def evaluate(path, script):
        send("browsingContext.navigate", context=tab["context"], url=path.as_uri(), wait="complete")
        answer = send("script.evaluate", expression=script, target=tab, awaitPromise=True)
        return answer["result"]["value"]

    return evaluate
