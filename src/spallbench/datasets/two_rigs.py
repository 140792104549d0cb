"""One catalog of two data sets, for training on one and testing on the other."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from spallbench.datasets.assembly import Loaded, assemble
from spallbench.datasets.catalog import Catalog
from spallbench.datasets.loading import load_classes
from spallbench.datasets.selection import Selection
from spallbench.datasets.task import meaning_of
from spallbench.errors import Declined, listed

log = logging.getLogger(__name__)


def load_two_rigs(
    training: Selection, test: Selection, progress_bar: bool = False, by_parts: bool = False
) -> Catalog:
    """One catalog of a rig to train on and another to test on.

    Both sides keep their classes, or are labelled by faulty part if they share more that way.
    `by_parts` insists on the latter.
    """
    training.require_all_classes()
    names = [side.source.data.name for side in (training, test)]
    if training.rig and training.rig == test.rig:
        raise Declined(
            f"{names[0]} and {names[1]} come from one rig. Choose another split.test_data."
        )
    counts = [len(side.source.channels) for side in (training, test)]
    if counts[0] != counts[1]:
        raise Declined(
            f"{names[0]} has {counts[0]} channels and {names[1]} {counts[1]}. Choose as many with "
            "data.channels or +split.test_settings.channels."
        )
    seen, seen_copies = load_classes(training, progress_bar)
    unseen, unseen_copies = load_classes(test, progress_bar)
    if not by_parts and _share_their_classes(seen, unseen):
        spelling = {item.label.casefold(): item.label for item in seen}
        unseen = [i._replace(label=spelling.get(i.label.casefold(), i.label)) for i in unseen]
    else:
        changed = {item.label: None for item in (*seen, *unseen)}
        seen, unseen = _by_parts(seen), _by_parts(unseen)
        if changed.keys() - {item.label for item in (*seen, *unseen)}:
            log.info("The two data sets name their classes differently, so both go by faulty part.")
    unseen = [_held_out(item) for item in unseen]
    classes = sorted({item.label for item in seen}, key=lambda name: (name != "healthy", name))
    unscored = sorted({item.label for item in unseen} - set(classes))
    unseen = [item for item in unseen if item.label in classes]
    if len(classes) < 2 or not unseen:
        raise Declined(
            f"By faulty part, {names[0]} has the classes {listed(classes)}. It needs at least two, "
            f"and one that {names[1]} has too."
        )
    if unscored:
        log.warning(
            "Not scored, as %s has no such class to train on: %s", names[0], listed(unscored)
        )
    catalog = assemble([*seen, *unseen], classes, training.source.data.resample_to)
    return replace(
        catalog,
        missing=[*training.missing, *(f"test:{name}" for name in test.missing)],
        skipped_copies=seen_copies | unseen_copies,
        unscored_classes=unscored,
        listed=[*training.names, *(f"test:{name}" for name in test.names)],
    )


def _share_their_classes(seen: Sequence[Loaded], unseen: Sequence[Loaded]) -> bool:
    """Whether the names tell more of the test set's classes apart than the faulty parts would."""
    sides = (seen, unseen)
    names = set.intersection(*({item.label.casefold() for item in side} for side in sides))
    if any(item.recording.faults is None for side in sides for item in side):
        return len(names) > 1
    parts = set.intersection(*({meaning_of(item.recording) for item in side} for side in sides))
    return len(names) > len(parts)


def _by_parts(loaded: Sequence[Loaded]) -> list[Loaded]:
    if vague := {item.label: None for item in loaded if item.recording.faults is None}:
        raise Declined(
            f"split=rig compares faulty parts, and the labels {listed(vague)} name none. "
            "Give both data sets the same labels, say what each means, as in "
            "+data.faults.outer=LABEL, or leave these out."
        )
    return [item._replace(label=meaning_of(item.recording)) for item in loaded]


def _held_out(item: Loaded) -> Loaded:
    """Names such as `healthy` or `0hp` mean other bearings and conditions on another rig."""
    old = item.recording
    condition = old.condition and f"test:{old.condition}"
    new = replace(old, name=f"test:{old.name}", bearing=f"test:{old.bearing}", condition=condition)
    return item._replace(recording=new, held_out=True)
