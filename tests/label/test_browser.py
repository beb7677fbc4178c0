"""The page in real Chromium, by keyboard. Any console error, or request to another address, fails a test."""

import os
import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from customers import RULES
from labelling import serving, write_leavers, write_spenders
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Serves table.csv with the given flags, and gives the page."""
    problems = []
    with ExitStack() as stack:

        def open_page(*flags, **options):
            _, address = stack.enter_context(serving(tmp_path / "table.csv", "--llm", "none", *flags))
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            page = stack.enter_context(context).new_page()
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", problems.append)
            page.on(
                "request", lambda request: request.url.startswith(address) or problems.append(request.url)
            )
            page.goto(address)
            expect(page.locator("#columns li").first).to_be_visible()
            return page

        yield open_page
        assert not problems


def shown_row(page):
    expect(page.locator("#row-number")).to_contain_text("Row")
    return int(page.inner_text("#row-number").split()[1]) - 1


def answer(page, *keys):
    """Press keys that move on to another row, and give the row that they answered."""
    row = shown_row(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#row-number")).not_to_have_text(f"Row {row + 1}")
    return row


def test_classes_from_an_unlabelled_file_to_scores(visit, tmp_path):
    truth = write_leavers(tmp_path / "table.csv")
    page = visit("--target", "left")
    page.keyboard.type("Will they leave?")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type("yes, no\n")
    page.get_by_role("button", name="Copy the request").press("Enter")
    expect(page.locator("#copy-status")).to_contain_text("Copied")
    assert "Will they leave?" in page.evaluate("navigator.clipboard.readText()")
    page.fill("#reply", f"{RULES}- {MARKUP}")
    page.keyboard.press("Tab")
    expect(page.locator("#reply-result")).to_contain_text("Read 6 rules")
    expect(page.locator(".dropped")).to_contain_text(MARKUP)
    page.get_by_label("Which way tenure points").select_option(label="Higher → no")
    page.press("#start", "Enter")

    rows = [answer(page, "1" if truth[shown_row(page)] == "yes" else "2") for _ in range(20)]
    expect(page.locator("#feedback")).to_contain_text("The model")
    skipped = answer(page, "s")
    answer(page, "u")
    assert shown_row(page) == skipped
    expect(page.locator("#panel-score")).to_contain_text("90% interval")
    expect(page.locator("#panel-counts")).to_contain_text("20 labels")

    page.get_by_role("button", name="Add a rule").press("Enter")
    page.keyboard.type("calls >= 6")  # the s is no skip here, and the digits below are no answers
    page.keyboard.press("Tab")
    page.keyboard.type("1.5\n")
    expect(page.locator(".corrections")).to_contain_text("calls >= 6 (yes +1.50)")

    page.get_by_role("link", name="Past labels").press("Enter")
    page.get_by_role("button", name=f"Change row {rows[0] + 1}", exact=True).press("Enter")
    expect(page.locator("#row-number")).to_have_text(f"Row {rows[0] + 1}")
    page.keyboard.press("2" if truth[rows[0]] == "yes" else "1")
    expect(page.locator("#past-list li").first).to_contain_text(f"Row {rows[0] + 1}")

    page.get_by_role("link", name="Finish").press("Enter")
    expect(page.locator("#make")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#finish-status")).to_contain_text("Saved in")
    expect(page.locator("#commands")).to_contain_text("--towards yes --falls tenure")
    with page.expect_download() as download:
        page.get_by_role("link", name="scores.csv").press("Enter")
    scores = pd.read_csv(download.value.path())
    assert scores.left.dropna().index.tolist() == sorted(rows)
    assert (scores.left[rows] != truth[rows]).tolist() == [True] + [False] * 19
    assert (scores.prediction == truth).mean() > 0.65


def test_text_at_phone_width_with_classes_named_on_the_way(visit, tmp_path):
    random = np.random.default_rng(0)
    topics = {"billing": "invoice refund charge card fee", MARKUP: "parcel courier late address lost"}
    truth = random.choice(list(topics), 150)
    filler = "please help me with my order it is the again today thanks"
    texts = [
        " ".join(random.choice(f"{topics[topic]} {filler}".split(), 40)) + f" {MARKUP}" for topic in truth
    ]
    pd.DataFrame({"message": texts}).to_csv(tmp_path / "table.csv", index=False)
    page = visit("--target", "topic", viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.press("#start", "Enter")

    known = []
    for _ in range(12):
        topic = truth[shown_row(page)]
        expect(page.locator("#cells")).to_contain_text(texts[shown_row(page)])
        if topic in known:
            answer(page, str(known.index(topic) + 1))
            continue
        if known:
            page.keyboard.press("n")
        page.keyboard.type(topic)
        answer(page, "Enter")
        known.append(topic)
    expect(page.locator("#class-buttons")).to_contain_text(MARKUP)
    expect(page.locator("#panel-rules")).to_contain_text("message")
    for screen in ("setup", "past", "finish", "label"):
        page.press(f"nav a[href='#{screen}']", "Enter")
        expect(page.locator(f"#{screen}-screen")).to_be_visible()
        assert page.evaluate("[document.documentElement.scrollWidth, document.images.length]") == [360, 0]


def test_amounts(visit, tmp_path):
    truth = write_spenders(tmp_path / "table.csv")
    page = visit("--target", "spend")
    page.get_by_label("an amount").press("Space")
    page.press("#start", "Enter")
    for _ in range(12):
        expect(page.locator("#amount")).to_be_focused()
        page.keyboard.type(str(truth[shown_row(page)]))
        row = answer(page, "Enter")
    expect(page.locator("#feedback")).to_contain_text(f"saved as {truth[row]:g}")
    page.keyboard.type("5 usd")
    expect(page.locator("#amount")).to_have_value("5 usd")
    page.keyboard.press("ControlOrMeta+a")
    answer(page, "s")
    expect(page.locator("#panel-score")).to_contain_text("R-squared")
    page.reload()
    expect(page.locator("#tally")).to_have_text("12 of 200 labelled")
    expect(page.locator("#amount")).to_be_focused()
