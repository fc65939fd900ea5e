"""Logs of other eval tools, with the fields that those tools write."""

import io
import json

DATE = "2026-01-02T03-04-05.678901"


def contains(text, **more):
    return {"type": "contains", "value": text, **more}


def promptfoo_row(test, output, *, at=0, column=0, **more):
    """Only `contains` is applied. Any other assertion passes."""
    parts = [
        {
            "pass": (held := each["type"] != "contains" or each["value"] in output),
            "score": int(held),
            "reason": "Assertion passed" if held else f'Expected "{each["value"]}"',
            "assertion": each,
        }
        for each in test.get("assert", [])
    ]
    score = sum(part["score"] for part in parts) / len(parts) if parts else 1
    passed = score >= test.get("threshold", 1)
    grading = {"pass": passed, "score": score, "reason": "Overall", "componentResults": parts}
    return {
        "gradingResult": grading,
        "latencyMs": 5,
        "prompt": {"raw": f"Answer {test.get('vars')}"},
        "promptIdx": column,
        "response": {"output": output, "tokenUsage": {"total": 7}},
        "score": score,
        "success": passed,
        "testCase": test,
        "testIdx": at,
        "failureReason": 0 if passed else 1,
        **more,
    }


def promptfoo_log(rows, columns=(("Answer {{q}}", "small"),), config=None, **more):
    passes = sum(row["success"] for row in rows)
    results = {
        "version": 3,
        "prompts": [{"raw": raw, "label": raw, "provider": name} for raw, name in columns],
        "results": rows,
        "stats": {"successes": passes, "failures": len(rows) - passes, "errors": 0},
    }
    return json.dumps({"results": results | more, "config": config or {}}, indent=1).encode()


def inspect_sample(id_, question, target, answer, **more):
    message = {"role": "assistant", "content": answer, "source": "generate"}
    return {
        "id": id_,
        "epoch": 1,
        "input": question,
        "target": target,
        "messages": [{"role": "user", "content": question, "source": "input"}, message],
        "output": {"choices": [{"message": message}]},
        "scores": {"match": {"value": "C" if answer == target else "I", "answer": answer}},
        **more,
    }


def inspect_log(samples, *, archive=False, header=None, **of_eval):
    ids = list(dict.fromkeys(sample["id"] for sample in samples))
    spec = {"task": "quiz", "model": "small", "dataset": {"sample_ids": ids}}
    head = {
        "version": 2,
        "status": "success",
        "eval": {**spec, "scorers": [{"name": "match", "options": {}}], **of_eval},
        "results": {"total_samples": len(samples), "scores": []},
        **(header or {}),
    }
    if not archive:
        return json.dumps({**head, "samples": samples}, indent=1).encode()
    from hardgate.formats.eval_logs.inspect_ai import zipfile

    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as file:
        for sample in samples:
            name = f"samples/{sample['id']}_epoch_{sample['epoch']}.json"
            file.writestr(name, json.dumps(sample))
        file.writestr("header.json", json.dumps(head))
    return content.getvalue()


def lm_eval_row(id_, question, target, answer, *, scores=None, **more):
    scores = {"exact_match": float(answer == target)} if scores is None else scores
    return {
        "doc_id": id_,
        "doc": {"question": question},
        "target": target,
        "arguments": {"gen_args_0": {"arg_0": f"Q: {question}", "arg_1": {"until": ["\n"]}}},
        "resps": [[answer]],
        "filtered_resps": [answer],
        "filter": "none",
        "metrics": list(scores),
        **scores,
        **more,
    }


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def quiz_log(tool, answers):
    """From each question to its target and the answer that it got."""
    items = [(n, question, *pair) for n, (question, pair) in enumerate(answers.items(), 1)]
    if tool == "inspect":
        return inspect_log([inspect_sample(*item) for item in items], archive=True)
    if tool == "lm-eval":
        return json_lines(lm_eval_row(*item) for item in items)
    tests = (({"vars": {"q": q}, "assert": [contains(t)]}, a, n) for n, q, t, a in items)
    return promptfoo_log(
        [promptfoo_row({**test, "description": str(n)}, answer, at=n) for test, answer, n in tests]
    )
