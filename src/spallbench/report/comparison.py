"""Runs grouped so that only seeds are pooled."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from spallbench.runs.folder import Run, defining_settings
from spallbench.settings import flatten

_NAMED_SECTIONS = ("data", "model", "split")


class Comparison(NamedTuple):
    common: dict[str, str]  # the data set, model or protocol, where all runs agree on it
    columns: list[str]  # the settings that differ
    groups: dict[tuple[str, ...], list[Run]]  # by their values in `columns`


def compare(runs: Sequence[Run]) -> Comparison:
    runs = list({run.folder: run for run in runs}.values())
    facts = [_facts(run) for run in runs]
    keys = dict.fromkeys([*_NAMED_SECTIONS, *(key for fact in facts for key in fact)])
    columns = [key for key in keys if _differs(key, facts)]
    # Other settings already explain a change of fingerprint, unless the files changed.
    if "data.fingerprint" in columns and not _files_changed(columns, facts):
        columns.remove("data.fingerprint")
    groups = defaultdict(list)
    for run, fact in zip(runs, facts, strict=True):
        groups[tuple(fact.get(key, "") for key in columns)].append(run)
    common = {key: facts[0][key] for key in _NAMED_SECTIONS if key not in columns}
    return Comparison(common, columns, dict(groups))


def _facts(run: Run) -> dict[str, str]:
    facts = {key: _shown(value) for key, value in flatten(defining_settings(run.config)).items()}
    del facts["seed"]
    for section in _NAMED_SECTIONS:
        facts[section] = facts.pop(f"{section}.name")
    if transform := facts.pop("model.input._target_", None):
        facts["model.input"] = transform.rpartition(".")[2]
    if test_data := facts.get("split.test_data.name"):
        facts["split"] += f" ({test_data})"
    facts["data.fingerprint"] = run.result["data_fingerprint"]
    if run.result["simulated"]:
        facts["data"] += " (simulated)"
    return facts


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_shown, value))}]"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _differs(key: str, facts: Sequence[dict[str, str]]) -> bool:
    """`model.window` differs between models as a matter of course; it counts within one."""
    section, dot, _ = key.partition(".")
    owners = [section] if dot and section in _NAMED_SECTIONS else []
    return _varies_within(key, owners + ["model.input"] * key.startswith("model.input."), facts)


def _files_changed(columns: Sequence[str], facts: Sequence[dict[str, str]]) -> bool:
    return _varies_within(
        "data.fingerprint", [c for c in columns if c != "data.fingerprint"], facts
    )


def _varies_within(key: str, owners: Sequence[str], facts: Sequence[dict[str, str]]) -> bool:
    values = defaultdict(set)
    for fact in facts:
        values[tuple(fact.get(owner) for owner in owners)].add(fact.get(key))
    return any(len(seen) > 1 for seen in values.values())
