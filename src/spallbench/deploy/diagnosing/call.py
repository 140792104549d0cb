"""`spallbench.diagnose`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spallbench.deploy.bundles.predictor import Predictor
from spallbench.deploy.diagnosing.by_parts import diagnose_parts
from spallbench.deploy.diagnosing.by_windows import diagnose_windows
from spallbench.deploy.diagnosing.diagnosis import CONSTANT_SIGNAL, Diagnosis, undecided
from spallbench.deploy.diagnosing.lines import with_lines_if_any
from spallbench.deploy.diagnosing.recording import Measurement, from_array, from_file
from spallbench.deploy.diagnosing.shipped import shipped_bundle
from spallbench.dsp.bearings import Numbers, stated_orders
from spallbench.dsp.kinematics import FaultOrders
from spallbench.dsp.quality import has_few_levels, is_only_tones, share_at_rails
from spallbench.errors import InputError

_MOST_CLIPPED = 0.1


def diagnose(
    recording: str | PathLike | ArrayLike,
    *,
    rpm: float | None = None,
    fs: float | None = None,
    channel: str | int | Sequence[str | int] | None = None,
    bearing: str | int | None = None,
    orders: Numbers | FaultOrders | None = None,
    geometry: Numbers | None = None,
    model: str | PathLike | None = None,
) -> Diagnosis:
    """Diagnose a file or an array, as `spallbench diagnose` does with these options.

    Raises `spallbench.errors.InputError` for a mistake in the recording or the options.
    """
    return Diagnoser(model, rpm, stated_orders(bearing, orders, geometry))(recording, fs, channel)


class Diagnoser:
    """A model and a machine, loaded once for many recordings."""

    def __init__(
        self, model: str | PathLike | None, rpm: float | None, orders: FaultOrders | None
    ) -> None:
        require_positive("--rpm", rpm)
        if model is None:
            self.predictor = Predictor(shipped_bundle())
        else:
            self.predictor = Predictor.load(Path(model).expanduser())
        self.manifest = manifest = self.predictor.manifest
        self.rpm = rpm or manifest.rpm
        self.orders = [orders or channel.orders for channel in manifest.channels]
        if manifest.task == "classes":  # unlike a detector, it may be meant for another machine
            self.rpm = rpm
        if manifest.needs_kinematics:
            self.require_kinematics(f"The model {manifest.model}")
        # A bundle's own speed and bearing are guesses, and no ground for showing fault lines.
        self._shows_lines = bool(rpm and orders) or manifest.needs_kinematics

    def require_kinematics(self, subject: str) -> None:
        if not self.rpm:
            raise InputError(f"{subject} needs the shaft speed. Give it with --rpm.")
        if not all(self.orders):
            raise InputError(
                f"{subject} needs the bearing. Give --bearing 6205, say, or its "
                "--orders bpfo=..,bpfi=..,bsf=..,ftf=.. or --geometry balls=..,ball=..,pitch=.."
            )
        self._shows_lines = True

    def __call__(
        self,
        recording: str | PathLike | ArrayLike,
        fs: float | None = None,
        channel: str | int | Sequence[str | int] | None = None,
    ) -> Diagnosis:
        require_positive("--fs", fs)
        manifest, file = self.manifest, None
        if isinstance(recording, str | PathLike):
            file, names = str(recording), [own.name for own in manifest.channels]
            chosen = [] if channel is None else [str(name) for name in np.atleast_1d(channel)]
            measured = from_file(Path(recording).expanduser(), chosen, names, fs)
        elif channel is None:
            measured = from_array(recording, len(manifest.channels), fs)
        else:
            raise InputError("channel= is for files. Pass only the wanted part of an array.")
        found = self._judge(measured)
        origin = "simulation" if manifest.simulated else manifest.trained_on
        return replace(
            found,
            file=file,
            seconds=measured.samples.shape[1] / measured.fs,
            model=f"{manifest.model}, trained on {origin}",
            notes=measured.notes + found.notes,
        )

    def _judge(self, measured: Measurement) -> Diagnosis:
        first, fs, rpm, orders = measured.samples[0], measured.fs, self.rpm, self.orders[0]
        if not np.ptp(measured.samples, axis=1).all():
            return undecided(CONSTANT_SIGNAL)
        if any(map(is_only_tones, measured.samples)):
            return undecided("the signal is pure tones, without the noise of a running bearing")
        # Clipping or coarse steps turn mere hum into a train of impacts.
        if any(map(has_few_levels, measured.samples)):
            return undecided("the signal has only a few values; check the sensor and the gain")
        if (clipped := max(map(share_at_rails, measured.samples))) > _MOST_CLIPPED:
            return undecided(f"{clipped:.0%} of the samples are clipped; record with less gain")
        if self.manifest.task == "parts":
            assert rpm and orders
            return diagnose_parts(self.predictor, first, fs, rpm, orders)
        found = diagnose_windows(self.predictor, measured, rpm, self.orders)
        if self._shows_lines and rpm and orders:
            required = bool(self.manifest.calibration and self.manifest.calibration.known_by_lines)
            return with_lines_if_any(found, first, fs, rpm, orders, required)
        return found


def require_positive(option: str, value: float | None) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
        raise InputError(f"{option} must be a number above 0, not {value!r}.")
