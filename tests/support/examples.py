"""Copies of the shipped examples, to be broken on purpose."""

import shutil

from support.project import REPOSITORY


def copy_example(project, name):
    shutil.copytree(REPOSITORY / "fixtures" / name, project.root, dirs_exist_ok=True)
    return project


def mutate(project, file, old, new):
    path = project.root / file
    text = path.read_text("utf-8")
    assert text.count(old) == 1, f"{file} no longer holds {old!r} once"
    path.write_text(text.replace(old, new), "utf-8")


def lost_gates(case):
    return {gate for gate, held in case["gates"].items() if not held}


def failing(suite):
    return {case["id"] for case in suite["cases"] if case["status"] != "pass"}
