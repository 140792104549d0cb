"""The one place where settings become objects."""

import inspect
import logging
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate
from pydantic import TypeAdapter, ValidationError

from spallbench.errors import InputError, first_line
from spallbench.settings import explain_invalid
from spallbench.settings.fields import Component

Config = Mapping[str, Any]  # a `_target_` and its arguments
_given: dict[str, object] = {}
_lent: dict[str, object] = {}


def find_target(key: str, component: Component | Config) -> Any:
    """The class or function that the section `key` names."""
    name = _config_of(component)["_target_"]
    hydras = logging.getLogger("hydra.utils")
    was_disabled, hydras.disabled = hydras.disabled, True  # it would print the error a second time
    try:
        return get_object(name)
    except (ImportError, ValueError) as error:
        raise InputError(
            f"Cannot import {name}: {_innermost(error)}. Check {key}._target_."
        ) from error
    finally:
        hydras.disabled = was_disabled


def build(key: str, component: Component | Config, *arguments: Any, **given: Any) -> Any:
    """Call the class that the section `key` names, with its own arguments and the given ones."""
    target, config = find_target(key, component), _config_of(component)
    try:
        make = instantiate(_typed(key, target, config), _convert_="all", _partial_=True)
        return make(*arguments, **given)
    except ValidationError as error:
        raise InputError(explain_invalid(error, key)) from error
    except (InstantiationException, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot build {config['_target_']}: {_innermost(error)}. Check the {key}.* settings."
        ) from error


def wanted_by(key: str, component: Component | Config, **offered: Any) -> dict[str, Any]:
    """Those of `offered` that the class has as parameters, and that its section does not set."""
    names = inspect.signature(find_target(key, component)).parameters.keys()
    return {name: offered[name] for name in (names & offered.keys()) - _config_of(component).keys()}


def config_for(thing: object, name: str, lend: bool = False) -> dict[str, Any]:
    """A config that builds copies of an object, in this process. `lend` gives itself first."""
    _given[name] = deepcopy(thing)
    _lent.update({name: thing} if lend else {})
    return {"_target_": f"{__name__}.given_object", "key": name}


def given_object(key: str, **_: Any) -> Any:
    """What `config_for` was given under this name."""
    if key not in _given:
        raise InputError(
            "This model was given as a Python object, which is not stored. Pass a new one of its "
            "kind: model= for load_run, or network= for load_from_checkpoint."
        )
    return _lent.pop(key) if key in _lent else deepcopy(_given[key])


def named_objects(config: object) -> list[object]:
    """Every class or function that a `_target_` in `config` names, at any depth."""
    if isinstance(config, list):
        return [found for item in config for found in named_objects(item)]
    if not isinstance(config, dict):
        return []
    targets = [get_object(config["_target_"])] if "_target_" in config else []
    if targets == [given_object] and config["key"] in _given:
        targets.append(type(_given[config["key"]]))
    return targets + named_objects(list(config.values()))


def _config_of(component: Component | Config) -> dict[str, Any]:
    return component.config if isinstance(component, Component) else dict(component)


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
