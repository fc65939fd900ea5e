"""`init` in a project that has evals in promptfoo, Inspect or lm-eval."""

import json
import os

import pytest
import yaml

from support.project import REPOSITORY

EXAMPLE = REPOSITORY / "fixtures/other-tools"
WORKFLOW = ".github/workflows/hardgate.yml"
# It stands for the tool: it puts that tool's real log where the last option for output says.
TOOL = """#!/bin/sh
while [ $# -gt 1 ]; do case $1 in -o|--log-dir|--output_path) out=$2;; esac; shift; done
case $out in *.json) mkdir -p "${{out%/*}}";; *) mkdir -p "$out";; esac
cp -r {logs} "$out"
"""


def target_of(quick, name):
    return yaml.safe_load((quick.root / f"evals/{name}.eval.yml").read_text())["target"]


@pytest.mark.parametrize(
    ("name", "config", "program", "logs", "code"),
    [
        ("promptfoo", "promptfooconfig.yaml", "promptfoo", "results.json", 1),
        ("inspect", "capitals.py", "inspect", "logs/.", 0),
        ("lm-eval", "capitals.yaml", "lm_eval", "logs/.", 0),
    ],
)
def test_the_suite_runs_the_tool_and_reads_its_log(
    quick, tmp_path, name, config, program, logs, code
):
    quick.write(f"评测/{config}", (EXAMPLE / name / config).read_bytes())
    quick.commit()
    (tmp_path / program).write_text(TOOL.format(logs=f"{EXAMPLE / name}/{logs}"))
    (tmp_path / program).chmod(0o755)
    started = quick.hardgate("init", "--json").report
    assert [file for file in started["written"] if "eval.yml" in file] == [f"evals/{name}.eval.yml"]
    assert any(word.startswith("评测") for word in target_of(quick, name)["recorded"]["command"])
    quick.commit()
    done = quick.run(env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (done.code, done.suite["counts"]["pass"], done.suite["counts"]["fail"]) == (code, 2, 1)
    assert quick.git("status", "--porcelain") == ""
    assert quick.hardgate("init", "--json").report["written"] == []


def test_the_workflow_installs_the_tool_and_passes_its_keys(quick):
    quick.write("promptfooconfig.yaml", {"providers": ["anthropic:messages:small"]})
    quick.write("chat/promptfooconfig.json", json.dumps({"providers": ["openai:small"]}))
    steps = quick.hardgate("init", "--json").report["next"]
    _, install, gate = yaml.safe_load((quick.root / WORKFLOW).read_text())["jobs"]["hardgate"][
        "steps"
    ]
    assert install == {"run": "npm install --global promptfoo"}
    assert set(gate["env"]) == {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"}
    assert sum("Add the secret" in step for step in steps) == 2
    assert "chat/promptfooconfig.json" in target_of(quick, "promptfoo-chat")["recorded"]["command"]


def test_a_tool_that_a_lock_file_lists_comes_from_setup(quick):
    quick.write("requirements.txt", "inspect_ai==0.3.299\nlm-eval[api]")
    quick.write("quiz.py", (EXAMPLE / "inspect/capitals.py").read_bytes())
    quick.write("run.yaml", {"model": "hf", "tasks": ["gsm8k"], "model_args": {"pretrained": "x"}})
    quick.write(".env", "INSPECT_EVAL_MODEL=openai/small")
    quick.hardgate("init")
    inspect, lm_eval = (target_of(quick, n)["recorded"]["command"] for n in ("inspect", "lm-eval"))
    assert inspect[:5] == ["evals/.venv/bin/inspect", "eval", "quiz.py", "--model", "openai/small"]
    assert lm_eval[:3] == ["evals/.venv/bin/lm_eval", "--config", "run.yaml"]
    assert "pip install" not in (quick.root / WORKFLOW).read_text()


def test_evals_that_have_a_suite_get_no_second_one(quick):
    quick.write("promptfooconfig.yaml", "prompts: [a]")
    quick.suite(target={"recorded": {"file": "r.json", "format": "promptfoo"}})
    quick.commit()
    assert not [f for f in quick.hardgate("init", "--json").report["written"] if "evals/" in f]
