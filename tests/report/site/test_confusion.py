"""The confusion matrix in the terminal, in the comment and on the site."""

import pytest
from playwright.sync_api import expect

from hardgate.report.comment import Comment
from hardgate.report.comment_frame import Context
from hardgate.report.site.links import change_page, suite_page
from hardgate.store.runs import open_run
from support.classifier import LABELS, write_classifier
from support.markdown import Shown
from support.needs import axe

MARKUP = "<img src=x> a|b *c*"
PROSE = "It may well be a complaint."
EACH = {"recall": {"max_drop": 0.1, "per": "label"}}


@pytest.fixture
def changed(quick, on_branch):
    """Checks a change that makes these predictions wrong, and builds its site."""

    def changed(labels, wrong, *site_flags, **keys):
        keys.setdefault("thresholds", EACH)
        write_classifier(quick, labels, **keys)
        on_branch()
        write_classifier(quick, labels, wrong, **keys)
        terminal = quick.hardgate("check", "--out", "../run", env={"COLUMNS": "120"})
        assert terminal.code == 1, terminal.stdout + terminal.stderr
        run = open_run(quick.root.parent / "run")
        comment = Comment(run.report, list(run.cases()), Context(baseline="main")).render(5, 60_000)
        assert quick.hardgate("site", "../run", "--out", "../site", *site_flags).code == 0
        return terminal.stdout, comment, run.report

    return changed


def all_text(folder):
    return "".join(
        path.read_text("utf-8", "replace") for path in folder.rglob("*") if path.is_file()
    )


def test_each_view_shows_the_matrix_and_how_it_moved(changed, quick, page):
    labels = {**LABELS, "m": MARKUP, "c": "退款"}
    terminal, comment, report = changed(labels, {"f0": "ham", "s0": PROSE})
    assert "fraud 0 0 (-1) 1 (+1) 0 0 0" in " ".join(terminal.split())
    in_sight = comment.partition("<details>")[0]
    assert "| fraud | 0 | 0 (-1) | 1 (+1) | 0 | 0 | 0 |" in in_sight
    assert comment.count("Confusion matrix") == 1
    assert MARKUP in Shown(in_sight).text
    assert "img" not in Shown(comment).tags

    page.set_viewport_size({"width": 375, "height": 800})
    for address in (change_page(report.id), suite_page("a")):
        page.goto((quick.root.parent / "site" / address).as_uri())
        expect(page.locator(".confusion thead th")).to_contain_text([MARKUP, "(no such class)"])
        expect(page.locator(".confusion td.bad")).to_have_text(["1 (+1)"] * 2)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.add_script_tag(path=axe())
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("axe.run('.classes', {preload: false, resultTypes: ['violations']})")
        assert [rule["id"] for rule in found["violations"]] == []


def test_a_hundred_classes_become_a_list_of_what_went_wrong(changed, quick):
    labels = {f"c{n}": f"class-{n:03}" for n in range(100)}
    terminal, comment, report = changed(labels, {"c77": "class-003"})
    assert "| class-077 | class-003 | 1 | +1 |" in comment
    assert len(comment) < 6000
    assert len(terminal.splitlines()) < 100
    assert report.suites[0].metrics["f1.class-099"].value == 1
    assert "f1.class-099" not in (quick.root.parent / "site" / suite_page("a")).read_text("utf-8")


def test_a_matrix_that_may_not_fit_comes_with_its_wrong_cells(changed, quick):
    _, _, report = changed({f"c{n}": f"intent-{n}" for n in range(8)}, {"c7": "intent-3"})
    page = (quick.root.parent / "site" / change_page(report.id)).read_text("utf-8")
    assert page.index(">Predicted<") < page.index("Label ↓ Predicted →")


@pytest.mark.parametrize(("flags", "store"), [((), "status"), (("--results-only",), "all")])
def test_a_prediction_that_is_no_class_is_withheld(changed, quick, flags, store):
    terminal, comment, _ = changed(LABELS, {"f0": PROSE}, *flags, store=store)
    site = all_text(quick.root.parent / "site")
    assert "(no such class)" in site
    assert "(+1)</b>" in site
    assert PROSE not in site
    stored = terminal + comment + all_text(quick.root.parent / "run")
    assert (PROSE in stored) == (store == "all")


def test_a_masked_label_keeps_its_threshold(quick):
    secret = "acquisition-of-acme"
    labels = {"a": secret, "b": "other"}
    target = {"command": ["printf", "%s", "{{ say }}"], "pass_env": ["PROJECT"]}
    cases = [{"id": id_, "say": label, "label": label} for id_, label in labels.items()]
    quick.suite(target=target, cases=cases, classification={}, thresholds={f"f1.{secret}": 1})
    outcome = quick.run(env={"PROJECT": secret})
    assert outcome.code == 0
    assert secret not in outcome.stdout + quick.stored_text()
