"""A stand-in for Claude Code, which logs each call and prints a trace.

A skill fires where the prompt holds a word that follows `for` in its description. The answer is
then the skill's body. A prompt may also say WRITE, CRASH or KNOWN. One that says UNLUCKY
loses the words that end in a question mark.
"""

import json
import os
import sys
from pathlib import Path

prompt, home = sys.stdin.read(), Path(".claude/skills")
skills = {path.parent.name: path.read_text() for path in sorted(home.glob("*/SKILL.md"))}
files = sorted(str(path) for path in Path().rglob("*") if path.is_file())
with open(os.environ["CALL_LOG"], "a") as log:
    log.write(json.dumps({"prompt": prompt, "skills": list(skills), "files": files}) + "\n")
if "CRASH" in prompt or ("NEEDS" in prompt and not skills):
    print(json.dumps({"type": "result", "is_error": True, "result": "Not logged in"}))
    sys.exit(1)


def use(name, arguments, result):
    call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
    print(json.dumps({"type": "assistant", "message": {"content": [call]}}))
    done = {"type": "tool_result", "tool_use_id": name, "content": result}
    print(json.dumps({"type": "user", "message": {"content": [done]}}))


model = os.environ.get("MODEL", "small")
print(json.dumps({"type": "system", "subtype": "init", "model": model}))
answer = "GOOD anyway" if "KNOWN" in prompt else "I do not know."
for name, text in skills.items():
    _, head, body = text.split("---", 2)
    if set(head.partition(" for ")[2].partition("\n")[0].split()) & set(prompt.split()):
        use("Skill", {"skill": name}, "Launching")
        answer = "I am broken." if model == "broken" else body.strip()
        break
if "UNLUCKY" in prompt:
    answer = " ".join(word for word in answer.split() if not word.endswith("?"))
if "WRITE" in prompt:
    Path("notes.md").write_text("WRITTEN DOWN")
    use("Bash", {"command": "save"}, "SAVED IT")
usage = {"input_tokens": 90, "output_tokens": 10}
print(json.dumps({"type": "result", "result": answer, "usage": usage, "total_cost_usd": 0.25}))
