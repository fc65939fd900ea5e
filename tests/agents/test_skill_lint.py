"""The lint of a SKILL.md: what breaks a skill fails at its line, and what agents accept passes."""

import pytest

from hardgate.agents.skill_lint import lint
from hardgate.model.skills import Skill

SOUND = "name: pen\ndescription: Writes"


def problems(project, content, folder="pen"):
    project.write(f"{folder}/SKILL.md", content)
    found = lint(Skill("pen", folder, "pen"), project.root).lint
    return {rule: " ".join(map(str, each)) for rule, each in found.items() if each}


@pytest.mark.parametrize(
    ("folder", "front"),
    [
        ("pen", f"{SOUND}\nargument-hint: [file]\nallowed-tools: [Read]\nmetadata: {{a: [1]}}"),
        ("pen", f"name: pen\r\ndescription: >\r\n  {'字' * 1024}\r\nlicense:\r"),
        ("写作-2", "name: 写作-2\ndescription: 写 --- 作"),
        ("2048", "name: 2048\ndescription: Plays"),
        (".", SOUND),
    ],
)
def test_front_matter_that_agents_accept_passes(project, folder, front):
    assert problems(project, f"---\n{front}\n---".encode(), folder) == {}


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (b"", 1, "does not start with front matter"),
        (f"---\n{SOUND}\n", 1, "does not start with front matter"),
        ("---\n- a\n---\n", 1, "does not start with front matter"),
        (f"---\n{SOUND}\n---\n".encode("utf-8-sig"), 1, "byte-order mark"),
        (f"---\n{SOUND}\n---\n".encode("utf-16"), 1, "UTF-8"),
        (b"---\n\0\n---", 2, "NUL"),
        (f"---\n{SOUND} when: asked\n---\n", 3, "in quotes"),
        (f"---\n{SOUND}\nname: pen\n---\n", 4, "name"),
        ("---\nname: pen\ndescription: ' '\n---\n", 3, "no `description`"),
        ("---\ndescription: x\n---\n", 2, "no `name`"),
        ("---\nname: pen\ndescription: [TODO]\n---\n", 3, "must be text"),
        (f"---\n{SOUND}{'s' * 1019}\n---\n", 3, "1,025 characters"),
        (f"---\n{SOUND}\ncompatibility: {'s' * 501}\n---\n", 4, "501 characters"),
        (f"---\n{SOUND}\nmetadata: v1\n---\n", 4, "not a mapping"),
        ("---\nname: ink\ndescription: x\n---\n", 2, "its folder is `pen`"),
        *(
            (f"---\nname: {n}\ndescription: x\n---", 2, "not a valid")
            for n in ("Pen", "a--b", "a_b")
        ),
    ],
)
def test_bad_front_matter_fails_at_its_line(project, content, line, words):
    [(rule, text)] = problems(project, content).items()
    assert rule == "front_matter"
    assert text.startswith(f"pen/SKILL.md:{line}: ") and words in text


def test_links_that_work_or_name_no_file_of_the_skill_pass(project):
    for name in ("docs/a b.md", "docs/指南.md"):
        project.write(f"pen/{name}", "")
    body = """
[a](docs/a%20b.md#top) [b](<./docs/a b.md>) [c](docs/指南.md:12) [d](docs/) [e](#top)
[f](https://example.test/x.md) [g](mailto:a@example.test) [h](../ink/SKILL.md) [i](/docs/x.md)
[j](url) [k](docs/{name}.md) [l](path/to/file.md) [m](www.example.test/x.html) `[n](gone.md)`
<!-- [o](gone.md) -->
```
[p](gone.md)
```
"""
    assert problems(project, f"---\n{SOUND}\n---{body}") == {}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("Text\n[a](gone.md#top)", "`gone.md` leads to no file"),
        ("<rules>\n![a](img/a.png)\n</rules>", "`img/a.png` leads to no file"),
        ("\n[a][1]\n\n[1]: scripts/run", "`scripts/run` leads to no file"),
        ("\n| [a]({baseDir}/gone.md) |\n|-|", "`gone.md` leads to no file"),
        ("\n[a](docs/GUIDE.md)", "called `docs/guide.md`"),
        ("\n[a](docs/out.md)", "outside the repository"),
    ],
)
def test_a_dead_link_fails_at_its_line(project, body, words):
    guide = project.write("pen/docs/guide.md", "")
    guide.with_name("out.md").symlink_to(__file__)
    [(rule, text)] = problems(project, f"---\n{SOUND}\n---\n{body}").items()
    assert rule == "links"
    assert text.startswith("pen/SKILL.md:6: ") and words in text
