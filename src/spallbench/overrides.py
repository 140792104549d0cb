"""Overrides as people type them, and Hydra's complaints about them in plain words."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from spallbench.composing import compose_config
from spallbench.errors import suggest
from spallbench.settings import flatten

_ESCAPE = re.compile(r"\\[\\()\[\]{}:=, \t]")  # as Hydra's grammar has them, outside quotes
_IN_QUOTES = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")
CONFIG_ERRORS = (HydraException, OmegaConfBaseException, YAMLError)
_OPTIONAL = ("optimizer", "scheduler", "callbacks", "method", "task")
_GROUPS = ("data", "model", "split", "trainer", "logger", "experiment", *_OPTIONAL)


def for_hydra(words: Sequence[str]) -> list[str]:
    """The command line's words in the form that Hydra accepts.

    Hydra refuses a flag between overrides, so the overrides go first.
    """
    overrides = [word for word in words if "=" in word and not word.startswith("-")]
    flags = [word for word in words if word not in overrides]
    return [*(word for override in overrides for word in _led_by_first(quoted(override))), *flags]


def _led_by_first(override: str) -> list[str]:
    """Before a sweep, Hydra checks the other overrides against a swept group's default option.

    `model=smm,msmm model.tau=1` would fail there. Led by `model=smm`, it checks them against that.
    """
    match = re.fullmatch(
        r"(data|model|split|trainer|logger|model/input|task|method|optimizer|scheduler|callbacks)=([\w-]+)(,[\w-]+)+",
        override,
    )
    return [f"{match[1]}={match[2]}", override] if match else [override]


def is_sweep(override: str) -> bool:
    """Whether an override has several values.

    False for what Hydra cannot read, which it then reports itself.
    """
    try:
        return OverridesParser.create().parse_override(override).is_sweep_override()
    except HydraException:
        return False


def quoted(override: str) -> str:
    """The override, with its value quoted where Hydra needs that.

    Text that Hydra's grammar refuses, such as ~/data or {label}_{rpm}.csv, is taken as text.
    """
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


def explain_config(error: Exception, overrides: Sequence[str]) -> str:
    """A config error as a message that names its cause and remedy.

    Hydra's own messages suggest adding a misspelt key with +, and list its search path.
    """
    text = str(error)
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        hint = suggest(option, error.options)
        return f"{group}={option} does not exist. {hint} Your own need --config-dir."
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read the argument {error.override}. Write key=value; in a list, quote items "
            "with unusual characters: \"data.channels=['x (g)','y (g)']\"."
        )
    if match := re.match(r"Could not override '(.+?)'", text):
        return _unknown_key(match[1], overrides)
    if match := re.match(r"Ambiguous value for argument '(.+)'", text):
        return (
            f"{match[1]} has several values. Add -m to sweep over them, or write a list as [a,b]."
        )
    cause = f": {str(error.__cause__).splitlines()[0]}" if error.__cause__ else ""
    return text.split("Config search path")[0].strip() + cause


def _unknown_key(wrong: str, overrides: Sequence[str]) -> str:
    choices = dict(word.split("=", 1) for word in overrides if word.partition("=")[0] in _GROUPS)
    try:
        config = compose_config([f"{key}={value.split(',')[0]}" for key, value in choices.items()])
    except HydraException:  # an option from --config-dir
        config = compose_config([])
    keys = {*_GROUPS, *flatten(OmegaConf.to_container(config))} - {wrong}
    section = wrong.partition(".")[0]
    owner = f" of {section}={choices[section]}" if section in choices else ""
    if "," in owner:
        return (
            f"{wrong} is not a setting of each of {section}={choices[section]}. Sweep them apart."
        )
    same_leaf = [key for key in sorted(keys) if key.split(".")[-1] == wrong.split(".")[-1]]
    close = same_leaf or get_close_matches(wrong, keys, n=1, cutoff=0.8)
    hint = f"Did you mean {close[0]}?" if close else "Add --help to see them all."
    if not close and section in _OPTIONAL and section not in choices:
        hint = f"Choose one with {section}= first."
    elif not close and (
        section in ("trainer", *_OPTIONAL) or (section in _GROUPS and wrong.count(".") > 1)
    ):
        hint = f"To add it, write +{wrong}."
    return f"{wrong} is not a setting{owner}. {hint}"
