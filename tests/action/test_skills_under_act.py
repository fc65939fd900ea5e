"""The workflow that `init` writes for a repository of skills, run by act."""

from support.act import ACTION, with_inputs
from support.examples import copy_example, mutate

INSTALL = """
mkdir "$RUNNER_TEMP/agent" && cd "$RUNNER_TEMP/agent"
{ echo '#!/usr/bin/env python3'; cat "$GITHUB_WORKSPACE/stand_in_agent.py"; } >claude
chmod +x claude && echo "$PWD" >>"$GITHUB_PATH"
"""


def test_a_pull_request_pays_only_for_the_skill_that_it_breaks(hosted, project):
    copy_example(project, "skills")
    suite = project.root / "skills.eval.yml"
    suite.unlink()
    project.commit()
    assert project.hardgate("init", "--action", ACTION).code == 0
    lines = (line for line in suite.read_text().splitlines() if not line.startswith("judge:"))
    suite.write_text("\n".join([*lines, "judge: {command: [python3, stand_in_judge.py]}"]))
    project.commit("Add Hardgate")
    workflow = hosted.workflow()
    steps = workflow["jobs"]["hardgate"]["steps"]
    assert steps.pop(1)["run"] == "npm install --global @anthropic-ai/claude-code"
    workflow = with_inputs(workflow, site=False)
    workflow["jobs"]["hardgate"]["steps"].insert(1, {"run": INSTALL})
    hosted.secrets = {"ANTHROPIC_API_KEY": "made-up-key"}
    assert hosted.push(workflow).code == 0
    main = project.git("rev-parse", "HEAD")

    project.git("checkout", "-q", "-b", "change")
    mutate(project, "skills/release-notes/SKILL.md", "## Upgrading", "")
    project.commit()
    assert hosted.pull_request(workflow).code == 1
    (comment,) = hosted.github.comments
    assert f"6 of 14 results were carried over from {main[:7]}" in comment["body"]
    assert "calls to the target" in comment["body"]
    assert "Nothing in the work says" in comment["body"]
