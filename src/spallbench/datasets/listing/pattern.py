"""Fields from the names of files."""

import logging
import re
from pathlib import Path

from spallbench.datasets.formats.any_file import READERS, is_recording
from spallbench.datasets.listing.entry import UNITS, Listing, field_name, with_unit
from spallbench.datasets.walking import files_under
from spallbench.errors import InputError, listed

log = logging.getLogger(__name__)


def by_pattern(root: Path, pattern: str, labelled: bool) -> list[Listing]:
    """The files under `root` that match `pattern`, with the fields in their paths.

    `{field}`, `{field:regex}` and `*` each match part of one folder's or file's name.
    """
    pieces = re.split(r"(\{\w+(?::[^{}]+)?\}|\*)", pattern)
    shortest, longest = (_expression(pieces, pattern, lazy) for lazy in ("?", ""))
    if labelled and "label" not in shortest.groupindex:
        raise InputError(f"data.pattern={pattern} needs the field {{label}}.")
    units = {
        field_name(field[1:-1].partition(":")[0]): unit[0]
        for field, after in zip(pieces[1::2], pieces[2::2], strict=True)
        if (unit := re.match(r"k?hz|k(?![a-z])", after, re.IGNORECASE))
    }
    entries, skipped = [], []
    for path in files_under(root, labelled=pattern.startswith("{label") and "/" in pattern):
        name = path.relative_to(root).as_posix()
        whole, known = name if "/" in pattern else path.name, path.suffix.lower() in READERS
        # The pattern may leave out a known suffix.
        subjects = [whole.removesuffix(path.suffix)] if known else []
        named = pattern.lower().endswith(path.suffix.lower() or "/")
        subjects += [whole] if named or is_recording(path, not labelled) else []
        if not (match := next(filter(None, map(shortest.fullmatch, subjects)), None)):
            skipped.append(name)
            continue
        other = longest.fullmatch(match.string) or match
        if key := next(
            (key for key, value in match.groupdict().items() if other[key] != value), None
        ):
            raise InputError(
                f"In {name}, data.pattern's {key} could be {match[key]} or {other[key]}. Narrow a "
                "field with a regular expression, as in {bearing:[^_]+}, or use a manifest."
            )
        fields = {k: with_unit(k, v, units.get(k, "")) for k, v in match.groupdict().items() if v}
        entries.append(Listing(name, path, {"label": "", **fields}, name))
    if skipped and not entries:
        raise InputError(f"data.pattern={pattern} matches no file, such as {listed(skipped, 3)}.")
    if skipped:
        log.info("Skipped, as they do not match data.pattern: %s", listed(skipped, 5))
    return entries


def _expression(pieces: list[str], pattern: str, lazy: str) -> re.Pattern[str]:
    parts = [re.escape(piece) for piece in pieces]
    for index in range(1, len(pieces), 2):
        name, _, regex = pieces[index][1:-1].partition(":")
        usual = r"\d+(?:[.,]\d+)?k?" if field_name(name) in UNITS else f"[^/]+{lazy}"
        parts[index] = f"(?P<{field_name(name)}>{regex or usual})" if name else f"[^/]*{lazy}"
    try:
        expression = re.compile("".join(parts), re.IGNORECASE)
    except re.error as error:
        raise InputError(f"data.pattern={pattern} is not valid: {error.msg}.") from error
    return expression
