"""A stand-in for `claude` and `codex`, which replays what the real programs printed.

The traces are those of Claude Code 2.1.358 and Codex 0.177.4, run through Hardgate against a mock
of their APIs. Their paths are replaced, and Claude Code's first event is shortened. The last word
of the prompt names the trace. `endings.json` has the rest of what each run did.

It refuses a command line on which the real program would print no trace. It logs each call to
CALL_LOG. CUT keeps only so many lines, and THEN says what follows: `exit`, `kill` or `hang`.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

program, *argv = sys.argv[1:]
env, home = os.environ, Path(os.environ["HOME"])
traces = Path(__file__).parents[1] / "targets/agent/traces" / program
prompt = sys.stdin.read()
call = {"argv": argv, "env": dict(env), "prompt": prompt, "cwd": os.getcwd()}
call["home"] = {str(p.relative_to(home)): p.read_text() for p in home.rglob("*") if p.is_file()}
call["in_repository"] = os.path.isdir(".git")
if "DAEMON" in prompt:
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    call["daemon"] = subprocess.Popen(["sleep", "600"], start_new_session=True, **quiet).pid
with open(env["CALL_LOG"], "a") as log:
    log.write(json.dumps(call) + "\n")

if argv == ["--version"]:
    print("codex-cli 0.150.0")
    sys.exit()
if argv[0] == "sandbox":
    sys.exit(env.get("SANDBOX_ERROR"))
needed = {
    "claude": ["-p", "--output-format", "stream-json", "--verbose"],
    "codex": ["exec", "--json"],
}
assert argv[: len(needed[program])] == needed[program], argv
assert program == "claude" or ("--skip-git-repo-check" in argv and argv[-1] == "-"), argv

name = prompt.split()[-1]
if name == "task" and not any(Path().glob(".*/skills/*")):
    name = "control"
ending = json.loads((traces / "endings.json").read_text())[name]
text = (traces / f"{name}.jsonl").read_text().replace("/trial", os.getcwd())
if "SWAP" in env:
    text = text.replace(*json.loads(env["SWAP"]))
lines = text.splitlines()[: int(env.get("CUT", 99))]
for file, content in ending.get("files", {}).items():
    Path(file).write_text(content)
if "log" in ending and "--ephemeral" not in argv:
    (sessions := Path(env["CODEX_HOME"], "sessions/2026")).mkdir(parents=True)
    (sessions / "rollout.jsonl").write_text("\n".join(map(json.dumps, ending["log"])))
print(ending.get("stderr", ""), end="", file=sys.stderr)

then = env.get("THEN")
if then == "hang":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
elif ending.get("interrupted") and not then:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    # Claude Code's last two events answer the interruption.
    before = len(lines) - 2 * (program == "claude")
    print(*lines[:before], sep="\n", flush=True)
    signal.sigwait([signal.SIGINT])
    lines = lines[before:]
else:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
print(*lines, sep="\n", flush=True)
if then == "hang":
    signal.pause()
if then == "kill":
    os.kill(os.getpid(), signal.SIGKILL)
sys.exit("error: out of cheese" if then else ending.get("exit", 0))
