"""The one place where settings become objects."""

import inspect
import logging
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate
from pydantic import TypeAdapter, ValidationError

from spallbench.errors import InputError, first_line
from spallbench.settings import explain_invalid
from spallbench.settings.fields import Component


def find_target(key: str, component: Component) -> Any:
    logging.getLogger("hydra.utils").disabled = True  # it would print the error a second time
    try:
        return get_object(component.target)
    except (ImportError, ValueError) as error:
        raise InputError(
            f"Cannot import {component.target}: {_innermost(error)}. Check {key}._target_."
        ) from error


def build(key: str, component: Component, **given: Any) -> Any:
    """Call the class that the section `key` names, with its undeclared keys and `given`."""
    target = find_target(key, component)
    config = {"_target_": component.target, **_typed(key, target, component.model_extra or {})}
    try:
        return instantiate(config, _convert_="all", _partial_=True)(**given)
    except ValidationError as error:
        raise InputError(explain_invalid(error, key)) from error
    except (InstantiationException, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot build {component.target}: {_innermost(error)}. Check the {key}.* settings."
        ) from error


def _typed(key: str, target: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Hold arguments to their simple annotations: the text "flase" would count as true."""
    parameters, checked = inspect.signature(target).parameters, dict(arguments)
    for name in arguments.keys() & parameters.keys():
        kind = parameters[name].annotation
        if kind is bool or (kind in (int, float) and checked[name] is not None):
            try:
                checked[name] = TypeAdapter(kind).validate_python(checked[name])
            except ValidationError as error:
                raise InputError(explain_invalid(error, f"{key}.{name}")) from error
    return checked


def _innermost(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return first_line(error)


def named_objects(config: object) -> list[object]:
    """Every class or function that a `_target_` in `config` names, at any depth."""
    if isinstance(config, list):
        return [found for item in config for found in named_objects(item)]
    if not isinstance(config, dict):
        return []
    own = [get_object(config["_target_"])] if "_target_" in config else []
    return own + named_objects(list(config.values()))
