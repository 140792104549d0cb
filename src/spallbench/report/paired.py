"""Is one model better than another?"""

import math
from itertools import combinations

from spallbench.digests import digest
from spallbench.report.board import Board
from spallbench.report.comparison import Labels
from spallbench.report.table import Cell, Table
from spallbench.report.uncertainty import (
    ALPHA,
    holm,
    paired_differences,
    sign_flip_p,
    smallest_p,
    welch_p,
)
from spallbench.store.folder import StoredRun

_MOST_FOR_ALL_PAIRS = 12
_NOTES = [
    "A lead in balanced accuracy must hold over the test recordings or bearings (paired sign-flip "
    "test) and over the seeds (Welch's t-test). p is the larger of the two, after Holm's "
    f"correction among the pairs with the same test set; the level is {ALPHA}."
]


def paired_tests(board: Board, model: str | None) -> Table | None:
    """A table of tests between rows that share a test set, or None if there is no such pair.

    With `model`, only its pairs are tested, and corrected for.
    """
    contests: dict[str, list[Labels]] = {}
    for labels in board.scores:
        contests.setdefault(_test_set(board.groups[labels][0]), []).append(labels)
    rows = [row for rivals in contests.values() for row in _contest(board, rivals, model)]
    if not rows:
        return None
    headings = ["test", "higher", "lower", "verdict"]
    skip = int(len(contests) == 1)
    rows = [row[skip:] for row in rows]
    return Table(
        "paired", "Paired tests", board.setting, headings[skip:], ["lead", "p"], rows, _NOTES
    )


def _test_set(run: StoredRun) -> str:
    split = {key: value for key, value in run.config["split"].items() if key != "test_data"}
    step = run.result["split"] == "random" and run.config["data"]["step"]
    return digest([run.result["data_fingerprint"], split, step, run.result["noise"]["snr_db"]])


def _contest(board: Board, rivals: list[Labels], model: str | None) -> list[list[Cell]]:
    """`rivals` are in the order of their scores."""
    if model:
        ours = {labels for labels in rivals if board.groups[labels][0].result["model"] == model}
        pairs = [pair for pair in combinations(rivals, 2) if len(ours.intersection(pair)) == 1]
        family = len(pairs)
    else:
        # The best was picked by its score, so the correction counts every pair.
        family = math.comb(len(rivals), 2)
        few = len(rivals) <= _MOST_FOR_ALL_PAIRS
        pairs = [*combinations(rivals, 2)] if few else [(rivals[0], rival) for rival in rivals[1:]]
    apart = [key for n, key in enumerate(board.columns) if len({row[n] for row in rivals}) > 1]
    setting = board.named(rivals[0], [key for key in board.columns if key not in apart])
    tests = [_test(board, *pair, family) for pair in pairs]
    adjusted = holm([1 if isinstance(test, str) else test for test in tests], family)
    rows: list[list[Cell]] = []
    for (higher, lower), test, p in zip(pairs, tests, adjusted, strict=True):
        verdict = "better" if p < ALPHA else "no clear difference"
        lead = board.scores[higher].mean - board.scores[lower].mean
        rows.append(
            [
                setting,
                board.named(higher, apart),
                board.named(lower, apart),
                f"too little data: {test}" if isinstance(test, str) else verdict,
                f"{lead:.2f}",
                None if isinstance(test, str) else f"{p:.2g}",
            ]
        )
    return rows


def _test(board: Board, higher: Labels, lower: Labels, family: int) -> float | str:
    """The p-value, or what there is too little of."""
    scores, one, other = (
        (board.scores[higher], board.scores[lower]),
        board.units[higher],
        board.units[lower],
    )
    if not (one and other):
        return "no predictions"
    if min(score.n for score in scores) < 2:
        return "one seed"
    differences = paired_differences(one, other)
    if family * smallest_p(len(differences)) >= ALPHA:
        return f"{len(differences)} {one.kind} for {family} pair{'s' if family > 1 else ''}"
    return max(sign_flip_p(differences), welch_p(*scores)) if differences.sum() > 0 else 1.0
