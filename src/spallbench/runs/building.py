"""The one place where settings become objects."""

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate

from spallbench.errors import InputError
from spallbench.settings import Component


def build(key: str, component: Component, **given: Any) -> Any:
    """Call the class that the section `key` names, with its undeclared keys and `given`."""
    config = {"_target_": component.target, **(component.model_extra or {})}
    try:
        return instantiate(config, _convert_="all", _partial_=True)(**given)
    except (InstantiationException, TypeError, ValueError, RuntimeError) as error:
        cause = error.__cause__ if isinstance(error, InstantiationException) else error
        reason = str(cause or error).splitlines()[0].rstrip(".")
        raise InputError(
            f"Cannot build {component.target}: {reason}. Check the {key}.* settings."
        ) from error


def named_objects(config: object) -> list[object]:
    """Every class or function that a `_target_` in `config` names, at any depth."""
    if isinstance(config, list):
        return [found for item in config for found in named_objects(item)]
    if not isinstance(config, dict):
        return []
    own = [get_object(config["_target_"])] if "_target_" in config else []
    return own + named_objects(list(config.values()))
