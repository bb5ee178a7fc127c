import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from factory.report.writing import write_report


@pytest.fixture(scope="session")
def report(host, tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("reports"), count()
    return lambda *sources: write_report(sources, folder / str(next(numbers)), host).parent


@pytest.fixture(scope="session")
def troubled(run):
    """Its log has compactions, a loss and findings."""
    return run("hub", shape="long-running", window_tokens=24_000, faults=["session-crash@1500"])


@pytest.fixture(scope="session")
def troubled_report(report, troubled):
    return report(troubled.path)


@pytest.fixture(scope="session")
def greeter(run):
    return run()


@pytest.fixture(scope="session")
def lossy(run):
    """Its agents share the lessons that they write themselves, lose sessions, and claim work that is not pushed."""
    settings = {"learning": "self", "sharing": "team", "server": "constant", "profile": {"slip_rate": 0.3}}
    return run("hub", shape="per-mail", seed=2, faults=["session-loss:0.2"], **settings)


@pytest.fixture(scope="session")
def lossy_report(report, lossy):
    return report(lossy.path)


# Playwright keeps an event loop running, beside which no run can start. So runs come first, and it ends early.
@pytest.fixture(scope="module")
def browser(greeter, troubled, lossy):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if any page logs to the console or asks for what is not on disk."""
    faults, pages = [], []

    def visit(path, fragment="", **options):
        if options or not pages:
            pages.append(page := browser.new_page(**options))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", faults.append)
            page.on("requestfailed", lambda request: faults.append(request.url))
            page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        pages[-1].goto(path.as_uri() + fragment)
        return pages[-1]

    yield visit
    for page in pages:
        page.close()
    assert faults == []
