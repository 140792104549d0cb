"""What the commands write to standard error."""

import logging
import re
import sys
from difflib import get_close_matches

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import MissingConfigException, OverrideParseException
from omegaconf import OmegaConf

from spallbench.errors import suggest
from spallbench.settings import flatten


class _CurrentStderr(logging.Handler):
    """A progress bar replaces `sys.stderr` while it runs, so the stream is looked up each time."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"  {record.getMessage()}", file=sys.stderr)


def show_notes() -> None:
    logger = logging.getLogger("spallbench")
    logger.handlers, logger.propagate = [_CurrentStderr()], False
    logger.setLevel(logging.INFO)


def print_error(message: object) -> None:
    print(f"Error: {message}", file=sys.stderr)


def explain_config_error(error: Exception) -> str:
    """Hydra's messages suggest adding a misspelt key with +, and list its search path."""
    text = str(error)
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        return f"{group}={option} does not exist. {suggest(option, error.options)}"
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read the argument {error.override}. Write key=value, and put quotes inside "
            "the shell's around a value with unusual characters: \"data.root='my (old) data'\"."
        )
    if match := re.match(r"Could not override '(.+?)'", text):
        return f"{match[1]} is not a setting.{_closest_key(match[1])}"
    if match := re.match(r"Ambiguous value for argument '(.+)'", text):
        return (
            f"{match[1]} has several values. Add -m to sweep over them, or write a list as [a,b]."
        )
    cause = f": {str(error.__cause__).splitlines()[0]}" if error.__cause__ else ""
    return text.split("Config search path")[0].strip() + cause


def _closest_key(wrong: str) -> str:
    GlobalHydra.instance().clear()
    keys = {"data", "model", "split", "trainer", "logger", "experiment"}
    choices = [arg.split(",")[0] for arg in sys.argv[1:] if arg.partition("=")[0] in keys]
    with initialize_config_module("spallbench.conf", version_base="1.3"):
        try:
            config = compose("config", choices)
        except MissingConfigException:  # an option from --config-dir
            config = compose("config")
    keys.update(flatten(OmegaConf.to_container(config)))
    same_leaf = [key for key in sorted(keys) if key.split(".")[-1] == wrong.split(".")[-1]]
    close = same_leaf or get_close_matches(wrong, keys - {wrong}, n=1, cutoff=0.8)
    return f" Did you mean {close[0]}?" if close else " Add --help to see them all."
