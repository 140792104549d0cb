"""The verdict of the shipped `order_net`, which gives each part a probability of its own."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from spallbench.deploy.bundles.predictor import Predictor
from spallbench.diagnosis.lines import Reading, obstacle, order_windows, shows
from spallbench.diagnosis.sensor import NO_MACHINE
from spallbench.diagnosis.verdict import UNCERTAIN, Diagnosis, doubted, undecided
from spallbench.dsp.kinematics import PARTS, FaultOrders, Kinematics
from spallbench.dsp.machine_signs import MachineSigns
from spallbench.dsp.quality import split_off_tones

# A false alarm costs more than "uncertain", so naming a part asks for more than health does.
_TO_NAME, _TO_CLEAR = 0.85, 0.5
_MOSTLY_TONES = 0.1  # of the power lies outside them


def diagnose_parts(
    predictor: Predictor, live: Sequence[np.ndarray], fs: float, rpm: float, orders: FaultOrders
) -> tuple[Diagnosis, Reading | None]:
    """The verdict of `judge_parts`, unless the signal is no machine's or has no true impacts."""
    found, reading = judge_parts(predictor, live, fs, rpm, orders)
    if not reading:
        return found, None
    signs = MachineSigns(reading.samples, fs)
    # Very regular impacts leave the floor flat, and raise a comb of tones.
    struck = bool(found.faults) and (signs.has_resonance() or signs.has_tones())
    if not struck and not signs.show_machine(rpm / 60):
        return undecided(NO_MACHINE), None
    if found.faults:
        # Tones can beat at a fault's frequency. Impacts are still there without the tones.
        share, rest = split_off_tones(max(live, key=len))
        if share < _MOSTLY_TONES and not judge_parts(predictor, [rest], fs, rpm, orders)[0].faults:
            reason = "its lines come from a few tones, such as mains hum, and not from impacts"
            return doubted(found, reason), reading
    return found, reading


def judge_parts(
    predictor: Predictor, live: Sequence[np.ndarray], fs: float, rpm: float, orders: FaultOrders
) -> tuple[Diagnosis, Reading | None]:
    """The model's verdict on stretches of one channel, and the window that shows it best."""
    if reason := obstacle(max(map(len, live)), fs, rpm, orders):
        return undecided(reason), None
    windows, classes = order_windows(live, fs, rpm), predictor.manifest.classes
    lengths = [len(window) for window in windows]
    longest = Reading.of(windows[np.argmax(lengths)], fs, rpm, orders)

    def read(window: np.ndarray) -> Reading:
        return longest if window is longest.samples else Reading.of(window, fs, rpm, orders)

    # Only the features are kept of each window, so that memory does not grow with their number.
    rows, shown = [], []
    for window in windows:
        evidence = read(window).evidence
        rows.append(evidence.features)
        shown.append([shows(evidence, name) for name in classes])
    kinematics = Kinematics.constant(len(rows), [rpm / 60], [orders])
    scores = predictor.head(np.array(rows), kinematics).scores
    # Whatever the network makes of a strange signal, no part is named without its lines.
    by_window = np.where(shown, expit(scores), np.minimum(expit(scores), 0.5))
    found = _vote([dict(zip(classes, row.tolist(), strict=True)) for row in by_window], lengths)
    if not found.faults:
        return found, longest
    return found, read(windows[by_window[:, classes.index(found.faults[0])].argmax()])


def _vote(windows: list[dict[str, float]], lengths: list[int]) -> Diagnosis:
    mean = {
        name: float(np.average([window[name] for window in windows], weights=lengths))
        for name in windows[0]
    }
    votes = dict(Counter(map(_verdict, windows)).most_common())
    verdict, guess = _verdict(mean), max(mean, key=mean.__getitem__)
    if verdict == "healthy" and votes.keys() & set(PARTS):
        verdict, reason = UNCERTAIN, "only some of the windows show a fault"
    elif len(votes.keys() & set(PARTS)) > 1:
        reason = "the windows name different parts"
    elif guess in PARTS:
        reason = f"the signs of a fault ({guess}) are too weak or too mixed to name it"
    elif guess == "healthy":
        reason = "it is not clearly healthy, yet no fault's lines stand out"
    else:
        reason = "it has impacts that follow none of this bearing's orders; check speed and bearing"
    if verdict == UNCERTAIN:
        return Diagnosis(verdict, mean[guess], reason=reason, probabilities=mean, votes=votes)
    return Diagnosis(verdict, mean[verdict], _faults(mean), probabilities=mean, votes=votes)


def _faults(probabilities: dict[str, float]) -> list[str]:
    named = [part for part in PARTS if probabilities[part] >= _TO_NAME]
    return sorted(named, key=probabilities.__getitem__, reverse=True)


def _verdict(probabilities: dict[str, float]) -> str:
    clear = probabilities["healthy"] >= _TO_CLEAR
    return next(iter(_faults(probabilities)), "healthy" if clear else UNCERTAIN)
