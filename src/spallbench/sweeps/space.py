"""The settings that a tuning varies, written in Hydra's sweep grammar."""

import math
from collections.abc import Sequence
from importlib.resources import files
from itertools import islice
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from spallbench.errors import InputError
from spallbench.settings import Settings, flatten
from spallbench.settings.models import EstimatorSettings

Space = dict[str, BaseDistribution]

_TUNABLE = (
    "model.",
    "trainer.",
    "method.",
    "optimizer.",
    "scheduler.",
    "data.batch_size",
    "data.gain",
    "data.rebalance",
    "data.windows_per_class",
)
# Another window would move the boundaries between training, validation and test.
_FIXED = ("model.window", "model.adabn", "model.name", "model.family", "model._target_")
_MOST_CHOICES = 1000


def space_for(settings: Settings, ranges: Sequence[str], fixed: Sequence[str]) -> Space:
    """The space to search: the `ranges`, or else the default ones less the keys in `fixed`."""
    present = flatten(settings.model_dump())
    if not ranges:
        defaults = yaml.safe_load((files("spallbench.conf") / "spaces.yaml").read_bytes())
        if isinstance(settings.model, EstimatorSettings):
            del defaults["trainer.learning_rate"]
        taken = {word.partition("=")[0] for word in fixed}
        ranges = [
            f"{key}={text}" for key, text in defaults.items() if key in present.keys() - taken
        ]
    if not ranges:
        raise InputError("Nothing is left to tune. Give a range, such as 'model.C=interval(1,10)'.")
    space = {}
    for override in map(_parsed, ranges):
        key = override.key_or_group
        if not key.startswith(_TUNABLE) or key in _FIXED:
            raise InputError(
                f"{key} cannot be tuned: trials must share their data, windows and validation set. "
                "Give it one value, or sweep over it with train -m."
            )
        try:
            space[override.get_key_element()] = _distribution(override)
        except ValueError as error:
            raise InputError(f"{override.input_line} is not a valid range: {error}") from error
    return space


def as_trial(settings: Settings, space: Space) -> dict[str, Any]:
    """The present values, of the keys whose ranges hold them."""
    present = flatten(settings.model_dump())
    trial: dict[str, Any] = {}
    for key in space.keys() & present.keys():
        value, allowed = present[key], space[key]
        if isinstance(allowed, CategoricalDistribution):
            matches = [text for text in allowed.choices if _parsed(f"k={text}").value() == value]
            trial |= {key: matches[0]} if matches else {}
        elif isinstance(allowed, FloatDistribution | IntDistribution) and isinstance(
            value, int | float
        ):
            step = allowed.step and (value - allowed.low) / allowed.step
            if allowed.low <= value <= allowed.high and math.isclose(step or 0, round(step or 0)):
                trial[key] = value
    return trial


def _parsed(argument: str) -> Override:
    return OverridesParser.create().parse_override(argument)


def _distribution(override: Override) -> BaseDistribution:
    sweep: Any = override.value()
    if isinstance(sweep, IntervalSweep):
        whole = isinstance(sweep.start, int) and isinstance(sweep.end, int)
        kind: Any = IntDistribution if whole else FloatDistribution
        distribution: BaseDistribution = kind(sweep.start, sweep.end, log="log" in sweep.tags)
        return distribution
    if isinstance(sweep, RangeSweep) and isinstance(steps := sweep.range(), range):
        if not steps:
            raise ValueError("it is empty")
        ends = steps[0], steps[-1]
        return IntDistribution(min(ends), max(ends), step=abs(steps.step))
    # As text, which is how a command line takes them.
    choices = [*islice(override.sweep_string_iterator(), _MOST_CHOICES + 1)]
    if len(choices) > _MOST_CHOICES:
        raise ValueError(f"it has over {_MOST_CHOICES} values; use interval(low,high)")
    return CategoricalDistribution(choices)
