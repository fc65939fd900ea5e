"""A repository of skills, with a stand-in for the agent and one for the judge."""

import json
import sys
from pathlib import Path

from support.in_process import QuickProject

PYTHON = [sys.executable, "-I", "-S"]
AGENT = [*PYTHON, str(Path(__file__).with_name("skill_agent.py"))]
JUDGE = """
import json, sys
asked = json.load(sys.stdin)
wanted = asked.pop("criterion").split()[-1]
found = wanted in json.dumps(asked | {"instructions": "", "task": ""})
print(json.dumps({"pass": found, "reason": f"{wanted} is {'there' if found else 'missing'}."}))
"""
"""A statement holds where its last word is in the answer, the files or the trace."""


class SkillsProject(QuickProject):
    def __init__(self, root):
        super().__init__(root)
        self.log = root.parent / "calls.jsonl"

    @property
    def target(self):
        own = {"command": AGENT, "cwd": "{{ tmp }}", "stdin": "{{ prompt }}"}
        return own | {"trace": "claude-code", "env": {"CALL_LOG": str(self.log)}}

    def suite(self, **keys):
        usual = {"skills": "skills/*", "target": self.target}
        judge = {"command": [*PYTHON, "-c", JUDGE]}
        return self.write("a.eval.yml", usual | {"judge": judge} | keys)

    def skill(self, name, body="GOOD", words=None, front=""):
        """It fires for `words`, by default its name."""
        head = f"name: {name}\ndescription: Use for {words or name}\n{front}"
        self.write(f"skills/{name}/SKILL.md", f"---\n{head}---\n{body}\n")

    def evals(self, name, tasks=None, triggers=None):
        """`tasks` maps a prompt to its statements, and `triggers` a query to `should_trigger`."""
        tasks = {f"do {name}": ["Says GOOD"]} if tasks is None else tasks
        triggers = {f"about {name}": True, "the weather": False} if triggers is None else triggers
        rows = [
            {"id": number, "prompt": prompt, "assertions": said}
            for number, (prompt, said) in enumerate(tasks.items(), 1)
        ]
        queries = [{"query": query, "should_trigger": fires} for query, fires in triggers.items()]
        files = {"evals": rows and {"skill_name": name, "evals": rows}, "trigger-evals": queries}
        for file, content in files.items():
            if content:
                self.write(f"skills/{name}/evals/{file}.json", json.dumps(content, indent=2))

    def add_skills(self, *names):
        for name in names:
            self.skill(name)
            self.evals(name)

    def calls(self):
        """The agent's, since this was last asked."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    def prompts(self):
        return sorted(call["prompt"] for call in self.calls())

    def store_baseline(self, *arguments, **options):
        """Commits to main, publishes a run of that, and starts a branch."""
        commit = self.commit()
        run = self.root.parent / f"run-{commit}"
        done = self.run("--out", run, *arguments, **options)
        assert self.hardgate("publish", run).code == 0
        self.git("checkout", "-qB", "change")
        self.commit("Start the change")
        self.calls()
        return done
