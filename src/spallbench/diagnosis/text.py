"""A diagnosis for people to read."""

from spallbench.diagnosis.verdict import UNCERTAIN, Diagnosis, Line


def as_text(found: Diagnosis) -> str:
    """The verdict and its evidence, as the command prints them."""
    rows = [f"Why: {found.reason}."] if found.reason else []
    channels = ("channels " if len(found.channels) > 1 else "channel ") + ", ".join(found.channels)
    rows.append(
        f"Read: {found.seconds:.3g} s of {channels} at {found.fs:g} Hz, from {found.fs_source}"
    )
    if found.score is not None:
        rows.append(f"Score: {found.score:.4g}, against a threshold of {found.threshold:.4g}")
    if found.rpm:
        source = "refined from the signal" if found.rpm_refined else "as stated, and not confirmed"
        rows.append(f"Speed: {found.rpm:.1f} rpm, {source}")
    if sum(found.votes.values()) > 1 or found.label:
        rows.append("Windows: " + ", ".join(f"{n} {name}" for name, n in found.votes.items()))
    if found.lines:
        rows.append("part    order  found       Hz   harmonics (dB)  depth  band (Hz)")
        rows += [_row(line, line.part in found.faults) for line in found.lines]
    rows += [f"Note: {note}." for note in found.notes]
    return "\n  ".join([f"{found.file}: {headline(found)}", *rows])


def headline(found: Diagnosis) -> str:
    """The verdict in a few words."""
    if found.verdict == UNCERTAIN:
        return UNCERTAIN
    if found.score is not None:
        return found.verdict + "".join(f", most at the {part} line" for part in found.faults)
    verdict = " + ".join(found.faults) or found.verdict
    label = f" ({found.label})" if found.label not in (None, verdict) else ""
    # Rounded down: no model is certain.
    return f"{verdict}{label}, confidence {min(int(100 * found.confidence), 99)}%"


def _row(line: Line, named: bool) -> str:
    levels = "".join(f"{level:5.0f}" for level in line.harmonics_db)
    mark = "  <" if named else ""
    return (
        f"{line.part:6}{line.expected_order:7.3f}{line.order:7.3f}{line.hz:9.1f}  {levels}"
        f"{line.depth:7.0%}  {line.band_hz[0]:.0f}-{line.band_hz[1]:.0f}{mark}"
    )
