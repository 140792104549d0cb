"""Command lines as people type them, in the form that Hydra reads."""

import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

_ESCAPE = re.compile(r"\\[\\()\[\]{}:=, \t]")  # as Hydra's grammar has them, outside quotes
_IN_QUOTES = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")


def for_hydra(words: Sequence[str]) -> list[str]:
    """Hydra refuses a flag between overrides, so the overrides go first."""
    overrides = [word for word in words if "=" in word and not word.startswith("-")]
    flags = [word for word in words if word not in overrides]
    return [*(word for override in overrides for word in _led_by_first(quoted(override))), *flags]


def _led_by_first(override: str) -> list[str]:
    """Before a sweep, Hydra checks the other overrides against a swept group's default option.

    `model=smm,msmm model.tau=1` would fail there. Led by `model=smm`, it checks them against that.
    """
    match = re.fullmatch(
        r"(data|model|split|trainer|logger|model/input|task|method|optimizer|scheduler|callbacks)=([\w-]+)(,[\w-]+)+", override
    )
    return [f"{match[1]}={match[2]}", override] if match else [override]


def is_sweep(override: str) -> bool:
    """False for what Hydra cannot read, which it then reports itself."""
    try:
        return OverridesParser.create().parse_override(override).is_sweep_override()
    except HydraException:
        return False


def quoted(override: str) -> str:
    """Text that Hydra's grammar refuses, such as ~/data or {label}_{rpm}.csv, is taken as text."""
    key, _, value = override.partition("=")
    if key == "output_dir" and value.startswith("~"):  # Hydra makes this folder itself
        return quoted(f"{key}={Path(value).expanduser()}")
    try:
        OverridesParser.create().parse_override(literal := f"{key}={_keeping_backslashes(value)}")
    except HydraException:
        if value.startswith(("[", "'", '"')):
            return override
        return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    return literal


def _keeping_backslashes(value: str) -> str:
    r"""If one backslash is no escape, none is: `\\nas\share` is a path, and `x\ \(g\)` is not."""
    parts = _IN_QUOTES.split(value)
    bare = "|".join(parts[::2])
    rest, escapes = _ESCAPE.subn("", bare)
    if escapes and "\\" in rest:
        parts[::2] = [part.replace("\\", "\\\\") for part in parts[::2]]
    return "".join(parts)
