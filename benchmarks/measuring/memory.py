"""Peak memory on large inputs and outputs."""

import json
import zipfile
from pathlib import Path

from measuring.harness import Others, measure, race, run, write_suite


def outputs(folder: Path, _: Others) -> None:
    (folder / "output.txt").write_text("0123456789" * 20_000)
    cases = [{"id": str(n)} for n in range(5000)]
    # Each case has a failing check, since a failure is what keeps a part of its output in memory.
    keys = {"checks": [{"contains": "absent"}], "thresholds": {"pass_rate": 0}}
    _, peak = measure(
        run(write_suite(folder, "large", {"command": ["cat", "output.txt"]}, cases, **keys)), folder
    )
    print(f"5,000 outputs of 200 KB: {peak:.0f} MB")


def write_log(path: Path, tool: str, count: int, size: int) -> None:
    """Every other sample fails. The log is written piece by piece, as it takes a gigabyte."""
    answers = ((n, "Paris" if n % 2 else "Lyon", f" {n} ".ljust(size, "x")) for n in range(count))
    if tool == "inspect":
        header = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", json.dumps(header))
            for n, city, rest in answers:
                sample = {"id": n, "input": f"Q{n}", "target": "Paris"}
                sample["output"] = {"completion": city + rest}
                sample["scores"] = {"match": {"value": n % 2, "explanation": city + rest}}
                archive.writestr(f"samples/{n}_epoch_1.json", json.dumps(sample))
        return
    with path.open("w") as file:
        if tool == "promptfoo":
            prompts = [{"raw": "{{q}}", "label": "{{q}}", "provider": "m"}]
            head = {"version": 3, "prompts": prompts, "stats": {"successes": count, "failures": 0}}
            file.write('{"results": ' + json.dumps(head)[:-1] + ', "results": [')
        for n, city, rest in answers:
            if tool == "lm-eval":
                row = {"doc_id": n, "doc": f"Q{n}", "target": "Paris", "exact_match": n % 2}
                print(
                    json.dumps(row | {"resps": [[city + rest]], "filtered_resps": [city]}),
                    file=file,
                )
            else:
                test = {"vars": {"q": f"Q{n}"}, "assert": [{"type": "contains", "value": "Paris"}]}
                row = {"success": n % 2 == 1, "testCase": test, "testIdx": n, "promptIdx": 0}
                file.write("," * (n > 0) + json.dumps(row | {"response": {"output": city + rest}}))
        file.write("]}}" * (tool == "promptfoo"))


def logs(folder: Path, _: Others) -> None:
    for tool in ("promptfoo", "inspect", "lm-eval"):
        suite = {"target": {"recorded": {"file": "log", "format": tool}}}
        (folder / "log.eval.yml").write_text(json.dumps(suite | {"thresholds": {"pass_rate": 0.5}}))
        peaks = []
        for size in (100, 10_000):
            write_log(folder / "log", tool, 100_000, size)
            peaks.append(measure(run("log.eval.yml"), folder)[1])
        short, long = peaks
        print(
            f"{tool}, 100,000 outputs of 10 KB: {long:.0f} MB, {long / short:.2f} x with 100 bytes"
        )


def too_many_rows(folder: Path, _: Others) -> None:
    with (folder / "rows.csv").open("w") as file:
        file.write("id,word,expected\n")
        file.writelines(f"case-{n},word {n},word {n}\n" for n in range(1_000_001))
    suite = {"target": {"command": ["echo", "{{ word }}"]}, "cases": "rows.csv"}
    (folder / "rows.eval.yml").write_text(json.dumps(suite))
    [(seconds, peak)] = race({"refusal": run("rows.eval.yml")}, folder, 5, exit_code=2).values()
    assert "1,000,000" in (folder.parent / "log").read_text()
    print(f"Refusing a CSV of 1,000,001 rows: {seconds:.2f} s, {peak:.0f} MB")
