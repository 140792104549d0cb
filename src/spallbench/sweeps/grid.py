"""From an experiment and a command line to the list of jobs."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser

from spallbench.errors import InputError, listed

MAX_JOBS = 10_000

Cases = Mapping[str, Mapping[str, Sequence[str]]]  # axis: label: overrides
# Each value of an axis, with the overrides that it stands for.
Axes = dict[str, dict[str, list[str]]]


class Job(NamedTuple):
    """One cell of a sweep's grid, as overrides."""

    overrides: list[str]
    labels: dict[str, str]  # its place on each axis of the tables


def swept_values(
    arguments: Sequence[str], loader: ConfigLoader | None = None
) -> dict[str, list[str]]:
    """The values of each key. A later argument replaces an earlier one."""
    values: dict[str, list[str]] = {}
    for override in OverridesParser.create(loader).parse_overrides(list(arguments)):
        if override.is_interval_sweep():
            raise InputError(f"{override.input_line} is not a list. Use it with spallbench tune.")
        key = override.get_key_element()
        values = {
            other: earlier
            for other, earlier in values.items()
            if other == key or _bare(other) != _bare(key)
        }
        if override.is_sweep_override():
            found = zip(range(MAX_JOBS + 1), override.sweep_string_iterator(), strict=False)
            values[key] = list(dict.fromkeys(value for _, value in found))
        else:
            values[key] = [override.get_value_element_as_str()]
    return values


def plan_jobs(cases: Cases, params: dict[str, list[str]], given: dict[str, list[str]]) -> list[Job]:
    """A job for each combination of cases and values.

    `params` are the experiment's values, and `given` the command line's. A given key that a case
    also sets chooses among the cases, so a case always is what it says.
    """
    axes: Axes = {axis: _chosen(axis, options, given) for axis, options in cases.items()}
    labelled = set(axes)
    if twice := [key for key in params if _in_cases(cases, key)]:
        raise InputError(f"The experiment sets {twice[0]} in its params and in a case. Keep one.")
    for key, values in (*params.items(), *given.items()):
        if not _in_cases(cases, key):
            axes[_bare(key)] = {value: [f"{key}={value}"] for value in values}
            if _bare(key) != "seed" and len(values) > 1:
                labelled.add(_bare(key))
    if (count := math.prod(map(len, axes.values()))) > MAX_JOBS:
        raise InputError(
            f"This sweep has {count:,} jobs or more; the limit is {MAX_JOBS:,}. Split it."
        )
    jobs = []
    for picks in product(*axes.values()):
        place = dict(zip(axes, picks, strict=True))
        overrides = [word for axis, value in place.items() for word in axes[axis][value]]
        labels = {axis: value for axis, value in place.items() if axis in labelled}
        jobs.append(Job(overrides, labels))
    return jobs


def changes(cases: Cases, params: dict[str, list[str]], given: dict[str, list[str]]) -> list[str]:
    """What the command line changes in an experiment, beyond choosing among its jobs."""
    harmless = ("experiment", "seed", "output_dir", "logger", "data", "data.root")
    display = ("logger.", "trainer.enable_progress_bar", "trainer.accelerator", "data.simulated")
    return [
        f"{key}={','.join(values)}"
        for key, values in given.items()
        if _bare(key) not in harmless
        and not key.startswith(display)
        and not set(values) <= set(params.get(key, ()))
        and not _in_cases(cases, key)
    ]


def _chosen(
    axis: str, options: Mapping[str, Sequence[str]], given: dict[str, list[str]]
) -> dict[str, list[str]]:
    kept = {label: list(words) for label, words in options.items()}
    for key, values in given.items():
        offered = dict.fromkeys(v for words in options.values() if (v := _value(words, key)))
        if offered and (foreign := [value for value in values if value not in offered]):
            raise InputError(
                f"{key}={foreign[0]} is not among this experiment's cases for {axis}. Choose from "
                f"{listed(offered)}, or sweep without experiment=."
            )
        if offered:
            kept = {label: words for label, words in kept.items() if _value(words, key) in values}
    return kept


def _value(words: Sequence[str], key: str) -> str | None:
    pairs = (word.partition("=") for word in words)
    return next((value for word_key, _, value in pairs if _bare(word_key) == _bare(key)), None)


def _bare(key: str) -> str:
    """`++seed` sets the same key as `seed`."""
    return key.lstrip("+")


def _in_cases(cases: Cases, key: str) -> bool:
    return any(_value(words, key) for options in cases.values() for words in options.values())
