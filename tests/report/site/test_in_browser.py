"""The site as a reader meets it. Unless a test says otherwise, it is opened from a folder."""

import json
import signal
import subprocess

from playwright.sync_api import expect

from hardgate.report.site.links import case_anchor, suite_page
from support.needs import axe
from support.project import HARDGATE, user_environment

TOP_PAGES = ["index.html", "changes.html", "misses.html", "compare.html"]


def visit(page, history, address):
    page.goto(f"{history.site.as_uri()}/{address}")


def card(page, suite, case):
    return page.locator(f'[id="{case_anchor(suite, case)}"]')


def test_a_blocked_change_leads_with_its_verdict_and_shows_each_kind_of_diff(page, history):
    visit(page, history, "index.html")
    page.locator(".changes a").first.click()
    expect(page.locator(".verdict h2")).to_have_text("Blocked")
    expect(page.locator(".verdict h2")).to_be_in_viewport()
    expect(page.locator(".verdict")).to_contain_text("A hard gate that passed before now fails")
    expect(page.locator(".case").first).to_contain_text("Hard gate failed")
    stale = card(page, "guard", "stale")
    expect(stale.locator(".path")).to_have_text(["$.status", "$.cached"])
    page.fill(".filters [name=text]", "天气")
    chinese = card(page, history.hostile, "chinese")
    expect(chinese.locator("del")).to_have_text("晴朗")
    expect(chinese.locator("ins")).to_have_text("糟糕")
    page.fill(".filters [name=text]", "cutter")
    moves = card(page, "skills", "video").locator("tbody td:last-child")
    expect(moves).to_have_text(["↑ 1", "↑ entered", "↓ 2", "↓ dropped out"])


def test_the_baseline_is_main_with_its_misses_and_each_case_s_history(page, history):
    visit(page, history, "index.html")
    tile = page.locator(".tile", has_text="guard")
    for words in ("Passed", "60%", "at least 30%", "1 known miss", "1 unexplained"):
        expect(tile).to_contain_text(words)
    tile.locator("h2 a").click()
    known, unexplained = (page.locator("table.misses").nth(n).locator("tbody") for n in (0, 1))
    for words in ("mirror", "m.test", "OK", "UNKNOWN", "镜像未登记", "List it."):
        expect(known).to_contain_text(words)
    expect(known.locator("td:last-child a")).to_have_attribute("href", f"../{history.third.page}")
    expect(unexplained.locator("th a")).to_have_text("=1+1")
    expect(page.locator("h3:has-text('now pass') ~ .sheet").first).to_contain_text("mended")
    blinks = card(page, "guard", "blinks")
    expect(blinks).to_contain_text("Flaky")
    assert blinks.locator(".strip i").evaluate_all("all => all.map(i => i.className)") == [*"fpfp"]
    chart = page.locator(".charts svg").first
    expect(chart.locator(".dot")).to_have_count(4)
    expect(chart.locator("path.edit")).to_have_count(1)


def test_an_accepted_edit_names_its_record_and_request(page, history):
    visit(page, history, history.accepted.page)
    accepted = page.locator("h2:has-text('Accepted') + .sheet")
    expect(accepted).to_contain_text("It repeats another.")
    expect(accepted).to_contain_text(".hardgate/changes/")
    expect(accepted.locator("a[href='https://example.test/pull/7']")).to_be_visible()


def test_users_text_stays_text(page, history):
    anchor = case_anchor(history.hostile, history.hostile)
    first_line = history.hostile.splitlines()[0]
    for address in (*TOP_PAGES, suite_page(history.hostile), history.blocked.page):
        visit(page, history, f"{address}#{anchor}")
        page.fill(".search input", "onerror")
        expect(page.locator(".results a").first).to_contain_text(first_line)
        expect(page.locator("#content")).to_contain_text(first_line)
        assert page.locator("#hostile, img[src=x], a[href^=javascript]").count() == 0
        assert page.evaluate("window.hit") is None
    assert page.title() == f"{first_line} - Hardgate"
    expect(page.locator(f'[id="{anchor}"] ins')).to_have_text("two\\u001b\\u202e")


def test_the_keyboard_reaches_the_skip_link_first(page, history):
    visit(page, history, "index.html")
    page.keyboard.press("Tab")
    expect(page.locator(".skip")).to_be_focused()


def test_pages_are_accessible_in_both_themes_and_fit_a_phone(page, history):
    everything = [*TOP_PAGES, "reason-codes.html", suite_page("guard"), history.blocked.page]
    for scheme, width in (("light", 1280), ("dark", 375)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        for address in everything:
            visit(page, history, address)
            page.wait_for_function("!document.querySelector('#comparison:empty')")
            theme = "slate" if scheme == "dark" else "default"
            expect(page.locator("body")).to_have_attribute("data-md-color-scheme", theme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
            # The later cards repeat the first ones, and axe is slow.
            page.evaluate(
                "document.querySelectorAll('.case:nth-child(n+7)').forEach(c => c.remove())"
            )
            page.add_script_tag(path=axe())
            found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
            serious = [
                (rule["id"], rule["nodes"][0]["html"])
                for rule in found["violations"]
                if rule["impact"] in ("serious", "critical")
            ]
            assert serious == [], (address, scheme)
    page.click(".md-header__option label:visible")
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "default")


def test_a_served_site_works_in_chinese_and_ends_on_ctrl_c(page, history):
    options = ["--serve", "--port", "0", "--language", "zh", "--json"]
    with subprocess.Popen(
        [*HARDGATE, "site", history.blocked.folder, *options],
        stdout=subprocess.PIPE,
        env=user_environment(),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            page.goto(json.loads(server.stdout.readline())["url"] + history.blocked.page)
            expect(page.locator(".verdict h2")).to_have_text("已阻止")
            expect(page.locator("html")).to_have_attribute("lang", "zh")
            page.click(".tabs >> text=已知失败")
            expect(page.locator("table.misses", has_text="计划")).to_contain_text("镜像未登记")
            # A request that is still on its way would be refused, and logged as an error.
            page.wait_for_load_state("networkidle")
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_a_phone_can_skip_the_metrics(history, page):
    page.goto((history.site / history.blocked.page).as_uri())
    skip = page.get_by_text("Skip to the cases")
    expect(skip).to_be_hidden()
    page.set_viewport_size({"width": 390, "height": 700})
    skip.click()
    expect(page.locator("#cases")).to_be_in_viewport()
