"""What is wrong with recordings that could be read, for jobs and `data check` alike."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from spallbench.datasets.assembly import Loaded
from spallbench.dsp.quality import DEAD_BELOW, shows_machine
from spallbench.errors import listed

_MOST_TRIED = 3  # of a class's recordings


def with_dead_marked(loaded: Sequence[Loaded]) -> list[Loaded]:
    """The recordings, with those marked that are dead throughout.

    Such a recording is far quieter than its peers and shows no machine. Its peers are its bearing's
    other recordings, the other classes, and the loudest live one. The level alone would not do: a
    sound bearing can be thirty times as quiet as a wrecked one.
    """
    marked = list(loaded)
    for channel in range(len(loaded[0].entry.levels) if loaded else 0):
        by_bearing, by_class = defaultdict(list), defaultdict(list)
        for item in loaded:
            by_bearing[item.recording.bearing].append(item.entry.levels[channel])
            by_class[item.label].append(item.entry.levels[channel])
        usual = {bearing: median(levels) for bearing, levels in by_bearing.items()}
        typical = {label: median(levels) for label, levels in by_class.items()}
        others = {
            label: median([level for other, level in typical.items() if other != label] or [0])
            for label in typical
        }
        # Where most recordings are dead, so are the medians.
        loudest = max(loaded, key=lambda item: item.entry.levels[channel])
        live = loudest.entry.levels[channel] if _is_live(loudest, channel) else 0
        for number, item in enumerate(loaded):
            peers = max(usual[item.recording.bearing], others[item.label], live)
            if item.entry.levels[channel] < DEAD_BELOW * peers and not _is_live(item, channel):
                entry = item.entry._replace(dead=[[0, item.entry.length]])
                marked[number] = item._replace(entry=entry)
    return marked


def classes_without_machine(loaded: Sequence[Loaded]) -> list[str]:
    """The classes that look like an open input, at whatever level, while another does not."""
    by_class = defaultdict(list)
    for item in loaded:
        by_class[item.label].append(item)
    silent = [
        label
        for label, items in by_class.items()
        if not any(_is_live(item, 0) for item in items[:_MOST_TRIED])
    ]
    return silent if len(silent) < len(by_class) else []


def describe_dead(item: Loaded) -> str | None:
    """A phrase that says when a recording is dead, or None if it never is."""
    entry = item.entry
    if entry.dead == [[0, entry.length]]:
        return "dead throughout"
    spans = (f"{start / entry.fs:.4g} to {stop / entry.fs:.4g} s" for start, stop in entry.dead)
    return f"dead from {listed(spans, 3)}" if entry.dead else None


def describe_clipping(item: Loaded) -> str | None:
    """A phrase that says how much of a recording's worst channel is clipped, or None."""
    count, length = max(item.entry.clipped), item.entry.length
    share = f" ({count / length:.0%})" if count > length / 100 else ""
    return f"{count:,} samples at the limit{share}" if count else None


def describe_repeats(item: Loaded) -> str | None:
    """A phrase that says where a recording first repeats itself, or None."""
    if not item.entry.repeats:
        return None
    start, stop, lag = (samples / item.entry.fs for samples in item.entry.repeats[0])
    what = "mirrors what came" if lag < 0 else f"repeats what came {lag:.4g} s"
    return f"from {start:.4g} to {stop:.4g} s, it {what} before"


def _is_live(item: Loaded, channel: int) -> bool:
    return shows_machine(item.source.samples(item.entry)[channel], item.entry.fs)
