"""The verdict of the shipped `order_net`, which gives each part a probability of its own."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.special import expit

from spallbench.deploy.bundles.predictor import Predictor
from spallbench.deploy.diagnosing.diagnosis import (
    CONSTANT_SIGNAL,
    UNCERTAIN,
    Diagnosis,
    doubted,
    undecided,
)
from spallbench.deploy.diagnosing.lines import obstacle, order_windows, shows, with_lines
from spallbench.dsp.kinematics import PARTS, FaultOrders
from spallbench.dsp.order_evidence import order_evidence
from spallbench.dsp.quality import split_off_tones
from spallbench.models.orders.features import Kinematics

# A false alarm costs more than "uncertain", so naming a part asks for more than health does.
_TO_NAME, _TO_CLEAR = 0.85, 0.5
_MOSTLY_TONES = 0.1  # of the power lies outside them


def diagnose_parts(
    predictor: Predictor, samples: np.ndarray, fs: float, rpm: float, orders: FaultOrders
) -> Diagnosis:
    found = _by_lines(predictor, samples, fs, rpm, orders)
    if not found.faults:
        return found
    # Tones can beat at a fault's frequency. Impacts are still there without the tones.
    share, rest = split_off_tones(samples)
    if share < _MOSTLY_TONES and not _by_lines(predictor, rest, fs, rpm, orders).faults:
        return doubted(
            found, "its lines come from a few tones, such as mains hum, and not from impacts"
        )
    if not found.rpm_refined:
        return replace(
            found,
            notes=["the signal does not confirm the speed; a wrong --rpm can name the wrong part"],
        )
    return found


def _by_lines(
    predictor: Predictor, samples: np.ndarray, fs: float, rpm: float, orders: FaultOrders
) -> Diagnosis:
    if reason := obstacle(len(samples), fs, rpm, orders):
        return undecided(reason)
    turn, classes = 60 * fs / rpm, predictor.manifest.classes
    # Only the features are kept of each window, so that memory does not grow with their number.
    rows, shown, first = [], [], None
    windows = order_windows(samples, turn)
    for window in windows:
        evidence = order_evidence(window, turn, orders)
        first = first or evidence
        rows.append(evidence.features)
        shown.append([shows(evidence, name) for name in classes])
    if not first:
        return undecided(CONSTANT_SIGNAL)
    kinematics = Kinematics(np.full((len(rows), 1), turn), np.tile(orders, (len(rows), 1, 1)))
    scores = predictor.head(np.array(rows), kinematics).scores
    # Whatever the network makes of a strange signal, no part is named without its lines.
    by_window = np.where(shown, expit(scores), np.minimum(expit(scores), 0.5))
    found = _judge([dict(zip(classes, row.tolist(), strict=True)) for row in by_window])
    best = int(by_window[:, classes.index(found.faults[0])].argmax()) if found.faults else 0
    evidence = order_evidence(windows[best], turn, orders) if best else first
    return with_lines(found, evidence, fs, rpm, orders)


def _judge(windows: list[dict[str, float]]) -> Diagnosis:
    mean = {name: float(np.mean([own[name] for own in windows])) for name in windows[0]}
    votes = dict(Counter(_verdict(own) for own in windows).most_common())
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
