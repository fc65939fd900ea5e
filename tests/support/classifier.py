"""A classifier whose predictions are recorded, so that a test can say each one."""

import json

LABELS = {**{f"h{n}": "ham" for n in range(8)}, "s0": "spam", "s1": "spam", "f0": "fraud"}


def write_classifier(project, labels=LABELS, wrong=(), *, cases=(), **keys):
    """`wrong` maps ids to predictions, with a list for several trials. The others are right."""
    said = {**labels, **dict(wrong)}
    rows = (
        {"id": id_, "output": {"class": each}}
        for id_, trials in said.items()
        for each in (trials if isinstance(trials, list) else [trials])
    )
    project.write("said.jsonl", "\n".join(map(json.dumps, rows)).encode())
    more = dict(cases)
    keys.setdefault("classification", {"label": "truth", "predicted": "$.class"})
    project.suite(
        target={"recorded": {"file": "said.jsonl"}},
        cases=[{"id": id_, "truth": label, **more.get(id_, {})} for id_, label in labels.items()],
        **{key: value for key, value in keys.items() if value is not None},
    )
