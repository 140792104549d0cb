"""Working inside a user's program: its state stays as it was, and errors name its arguments."""

import os
import random
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spallbench.composing import own_hydra
from spallbench.errors import InputError, reworded
from spallbench.overrides import CONFIG_ERRORS, explain_config, quoted

ConfigDirs = str | Path | Sequence[str | Path] | None
_WORDS = {
    "--config-dir": "config_dir=",
    "Add --help to see them all.": "",
    "add -m": "use sb.sweep",
}


@contextmanager
def as_a_guest(
    config_dir: ConfigDirs = None,
    words: Mapping[str, str] | None = None,
    overrides: Sequence[str] = (),
) -> Iterator[Any]:
    """Yields Hydra's config loader. `words` are the caller's names for settings."""
    folders = [config_dir] if isinstance(config_dir, str | Path) else [*(config_dir or [])]
    path = [*sys.path]
    with reworded(_WORDS | dict(words or {})), own_hydra(folders) as loader, _state_kept():
        sys.path += [str(Path(folder).expanduser().resolve()) for folder in folders]
        try:
            yield loader
        except CONFIG_ERRORS as error:
            message = explain_config(error, overrides).replace("Add -m to", "Use sb.sweep to")
            raise InputError(message) from error
        finally:
            sys.path[:] = path


def as_overrides(values: Mapping[str, Any]) -> list[str]:
    """Python values in Hydra's grammar. A key is added if the config lacks it."""
    return [f"++{key}={_as_text(value)}" for key, value in values.items()]


def checked_overrides(overrides: Sequence[str]) -> list[str]:
    """A user's, with text quoted where Hydra needs it."""
    if isinstance(overrides, str) or not all(isinstance(word, str) for word in overrides):
        raise InputError('overrides takes a list of texts, such as ["trainer.max_epochs=2"].')
    return [quoted(word) if "=" in word else word for word in overrides]


def _as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_as_text(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_as_text, value))}]"
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        trailing = len(text) - len(text.rstrip("\\"))
        return "'" + text.replace("'", "\\'") + "\\" * trailing + "'"
    return "null" if value is None else str(value)


@contextmanager
def _state_kept() -> Iterator[None]:
    """A job seeds PyTorch, and Lightning and W&B set flags and variables."""
    import numpy as np
    import torch

    cudnn = torch.backends.cudnn
    environment, generators = dict(os.environ), (random.getstate(), np.random.get_state())  # noqa: NPY002
    strict = torch.are_deterministic_algorithms_enabled()
    lenient = torch.is_deterministic_algorithms_warn_only_enabled()
    threads, benchmark = torch.get_num_threads(), cudnn.benchmark
    cards = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    try:
        with warnings.catch_warnings(), torch.random.fork_rng(cards), torch.enable_grad():
            yield
    finally:
        random.setstate(generators[0])
        np.random.set_state(generators[1])  # noqa: NPY002
        torch.use_deterministic_algorithms(strict, warn_only=lenient)
        cudnn.benchmark = benchmark
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        for name in os.environ.keys() - environment.keys() - {"WANDB_SERVICE"}:  # its live helper
            del os.environ[name]
        os.environ.update(environment)
