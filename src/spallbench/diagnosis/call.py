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
from spallbench.diagnosis.by_parts import diagnose_parts
from spallbench.diagnosis.by_windows import diagnose_windows
from spallbench.diagnosis.cross_checks import cross_checked
from spallbench.diagnosis.lines import Reading, obstacle, order_windows, shows
from spallbench.diagnosis.recording import from_array, from_file
from spallbench.diagnosis.sensor import SensorCheck, as_sensor_fault, check_sensor
from spallbench.diagnosis.shipped import shipped_predictor
from spallbench.diagnosis.verdict import Diagnosis, doubted, undecided
from spallbench.dsp.bearings import Numbers, stated_orders
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import InputError, reworded

# Messages name the command's flags.
_AS_ARGUMENTS = {
    **{
        f"--{name}": f"{name}="
        for name in ("rpm", "fs", "channel", "bearing", "orders", "geometry")
    },
    "--fs HZ": "fs=HZ",
    "--channel NAME": "channel=NAME",
    "--channel once for each": "channel= a list with one for each",
    "--bearing 6205": "bearing=6205",
    "--orders bpfo=..,bpfi=..,bsf=..,ftf=..": 'orders="bpfo=..,bpfi=..,bsf=..,ftf=.."',
    "--geometry balls=..,ball=..,pitch=..": 'geometry="balls=..,ball=..,pitch=.."',
}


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
    """Say whether a bearing is healthy, or which of its parts is damaged.

    Parameters
    ----------
    recording : a file in any known format, or an array with a vector for each channel.
    rpm : the speed of the bearing's shaft. It may be 3% off.
    fs : the sampling rate in Hz, for arrays and for files that give none.
    channel : for a file with several signals, a column's name or its number from 1; a list of
        them for a model of several channels.
    bearing : the bearing's type, such as `6205` or `"SKF 6206-2RS"`.
    orders : in place of `bearing`, its fault orders in multiples of the shaft speed, such as
        `{"bpfo": 3.585, "bpfi": 5.415}`. `bsf` and `ftf` may be added.
    geometry : in place of `bearing`, such as `{"balls": 9, "ball": 7.94, "pitch": 39.04}`. The
        diameters share any unit, and a contact `angle` is in degrees.
    model : a bundle from `spallbench export`. The default is the shipped `order_net`, which needs
        the speed and the bearing.

    Returns
    -------
    A `Diagnosis` with the `verdict`, its `confidence`, the `faults` and the evidence. The verdict
    may be `uncertain`, with a `reason`.

    Raises
    ------
    InputError : for a mistake in the recording or the arguments.

    Example
    -------
    >>> import spallbench as sb
    >>> found = sb.diagnose("pump.wav", rpm=1480, bearing="6205")  # doctest: +SKIP
    >>> found.verdict, found.faults  # doctest: +SKIP
    ('outer', ['outer'])
    """
    with reworded(_AS_ARGUMENTS):
        diagnoser = Diagnoser(model, rpm, stated_orders(bearing, orders, geometry))
        return diagnoser(recording, fs, channel)


class Diagnoser:
    """A model and a machine, loaded once and then called with each recording.

    The parameters are those of `diagnose`.
    """

    def __init__(
        self, model: str | PathLike | None, rpm: float | None, orders: FaultOrders | None
    ) -> None:
        require_positive("--rpm", rpm)
        if model is None:
            self.predictor = shipped_predictor()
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
        """Insists on the speed and the bearing, which `subject` needs, and turns fault lines on."""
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
            file, names = str(recording), [trained.name for trained in manifest.channels]
            chosen = [] if channel is None else [str(name) for name in np.atleast_1d(channel)]
            measured = from_file(Path(recording).expanduser(), chosen, names, fs)
        elif channel is None:
            measured = from_array(recording, len(manifest.channels), fs)
        else:
            raise InputError("channel= is for files. Pass only the wanted part of an array.")
        sensor = check_sensor(measured)
        found = self._judge(sensor, measured.fs)
        origin = "simulation" if manifest.simulated else manifest.trained_on
        return replace(
            found,
            file=file,
            channels=measured.channels,
            fs=measured.fs,
            fs_source=measured.fs_source,
            seconds=measured.samples.shape[1] / measured.fs,
            model=f"{manifest.model}, trained on {origin}",
            notes=measured.notes + sensor.notes + found.notes,
        )

    def _judge(self, sensor: SensorCheck, fs: float) -> Diagnosis:
        manifest, rpm, orders = self.manifest, self.rpm, self.orders[0]
        if fault := sensor.sensor_fault:
            return undecided(as_sensor_fault(fault) if manifest.alarm else fault)
        if sensor.overload:
            return undecided(sensor.overload)
        first_channel = [stretch[0] for stretch in sensor.live]
        if manifest.task == "parts":
            assert rpm and orders
            found, reading = diagnose_parts(self.predictor, first_channel, fs, rpm, orders)
            return cross_checked(found, reading, may_overrule=True) if reading else found
        found = diagnose_windows(self.predictor, sensor.live, fs, rpm, self.orders)
        longest = max(first_channel, key=len)
        if not (self._shows_lines and rpm and orders) or obstacle(len(longest), fs, rpm, orders):
            return found
        reading = Reading.of(order_windows([longest], fs, rpm)[0], fs, rpm, orders)
        absent = [part for part in found.faults if not shows(reading.evidence, part)]
        if absent and manifest.calibration and manifest.calibration.known_by_lines:
            found = doubted(
                found, f"the model leans to {found.label}, but no {absent[0]} lines show"
            )
        return cross_checked(found, reading, may_overrule=manifest.input.kind == "orders")


def require_positive(option: str, value: float | None) -> None:
    """Refuses a `value` that is given but is no finite number above 0."""
    if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
        raise InputError(f"{option} must be a number above 0, not {value!r}.")
