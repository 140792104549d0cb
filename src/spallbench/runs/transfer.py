"""Starting from an earlier run's network, and checking that one can teach."""

import torch
from torch import nn

from spallbench.datasets.catalog import Catalog
from spallbench.errors import InputError, listed
from spallbench.runs.finished import FinishedFold
from spallbench.settings import Settings
from spallbench.settings.models import DetectorSettings, EstimatorSettings


def start_from(
    source: FinishedFold, network: nn.Module, catalog: Catalog, is_detector: bool
) -> None:
    """Loads its weights. In the last layer, a class that it did not have keeps its random start."""
    own = network.state_dict()
    theirs = {name: torch.tensor(source.weights[name]) for name in own.keys() & source.weights}
    heads = [name for name, layer in network.named_modules() if isinstance(layer, nn.Linear)]
    classes = source.run.result["classes"]
    if classes != catalog.classes and heads and not is_detector:
        shared = [name for name in catalog.classes if name in classes]
        rows, their_rows = (
            [names.index(n) for n in shared] for names in (catalog.classes, classes)
        )
        for name in {f"{heads[-1]}.weight", f"{heads[-1]}.bias"} & theirs.keys():
            if theirs[name].shape == (len(classes), *own[name].shape[1:]):
                theirs[name] = own[name].index_copy(
                    0, torch.tensor(rows).long(), theirs[name][their_rows]
                )
    if unfit := [
        name for name in own if name not in theirs or theirs[name].shape != own[name].shape
    ]:
        raise InputError(
            f"The weights of {source.run.folder} do not fit this network, as at {unfit[0]}. "
            f"Use model={source.settings.model.name} with that run's model.* settings and "
            "number of channels."
        )
    network.load_state_dict(theirs)


def require_teacher(source: FinishedFold, settings: Settings, catalog: Catalog) -> None:
    teacher, classes = source.settings.model, source.run.result["classes"]
    if isinstance(teacher, EstimatorSettings | DetectorSettings):
        problem = "is no network. Choose a network, an autoencoder or an ensemble"
    elif classes != catalog.classes:
        problem = f"knows the classes {listed(classes)}. Give this job the same data.classes"
    elif teacher.window > settings.model.window:
        problem = f"needs longer windows. Add model.window={teacher.window}"
    elif round(fs := teacher.window / source.run.result["windows"]["seconds"]) != round(catalog.fs):
        problem = f"was trained at {fs:g} Hz. Give both runs the same data.resample_to"
    else:
        return
    raise InputError(f"The teacher {source.run.folder} {problem}.")
