"""What the commands write to standard error."""

import logging
import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from spallbench.cli.failures import describe
from spallbench.composing import compose_config
from spallbench.errors import InputError, suggest
from spallbench.runs.memory import own_the_process
from spallbench.settings import flatten

CONFIG_ERRORS = (HydraException, OmegaConfBaseException, YAMLError)
_OF_DATA = ("spallbench.datasets", "spallbench.splits")  # each job would repeat their notes
_GROUPS = ("data", "model", "split", "trainer", "logger", "experiment")


class _CurrentStderr(logging.Handler):
    """A progress bar replaces `sys.stderr` while it runs, so the stream is looked up each time."""

    def __init__(self) -> None:
        super().__init__()
        self._said_of_data: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said_of_data:
            print(f"  {note}", file=sys.stderr)
        if record.name.startswith(_OF_DATA):
            self._said_of_data.add(note)


def show_notes() -> None:
    """Sets the process up for a command: its notes go to standard error."""
    own_the_process()
    logger = logging.getLogger("spallbench")
    if not any(isinstance(handler, _CurrentStderr) for handler in logger.handlers):
        logger.handlers, logger.propagate = [_CurrentStderr()], False
    logger.setLevel(logging.INFO)


def print_error(message: object) -> None:
    print(f"Error: {message}", file=sys.stderr)


def explain(error: Exception, overrides: Sequence[str]) -> str:
    """Hydra's messages suggest adding a misspelt key with +, and list its search path."""
    text = str(error)
    if isinstance(error, InputError):
        return text
    if isinstance(error, OSError) and not isinstance(error, HydraException):
        return describe(error)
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
    if not close and section in _GROUPS and wrong.count(".") > 1:
        hint = f"To add it, write +{wrong}."
    return f"{wrong} is not a setting{owner}. {hint}"
