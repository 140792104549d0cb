"""The type and valid range of every setting. Defaults and their meaning are in conf/."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from spallbench.errors import InputError

MAX_WINDOWS = 10_000_000


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if not values or len(set(values)) < len(values):
        raise ValueError("give at least one value, and none twice")
    return values


def _as_range(value: Any) -> Any:
    return value if isinstance(value, list) else [value, value]


def _ascending(bounds: list[float]) -> list[float]:
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise ValueError("give one number, or a range as [low,high]")
    return bounds


def _ratio(value: float) -> float:
    if not 0 < value < 1:
        raise ValueError("give a fraction between 0 and 1, exclusive, such as 0.7")
    return value


T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(_as_list), AfterValidator(_distinct)]
Range = Annotated[list[T], BeforeValidator(_as_range), AfterValidator(_ascending)]
Ratio = Annotated[float, AfterValidator(_ratio)]
Decibels = Annotated[float, Field(ge=-100, le=200)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Component(Section):
    """A section that names a class. Keys not declared here go to its constructor."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)
    target: str = Field(alias="_target_")


class SimulationSettings(Section):
    seconds: Annotated[float, Field(ge=0.01, le=600)]
    seed: Seed


class DataSettings(Component):
    name: str
    root: str | None
    simulated: bool
    only_simulated: bool
    simulation: SimulationSettings
    select: dict[str, OneOrMore[int | float | str] | None]
    label: OneOrMore[str]
    classes: OneOrMore[str] | None
    optional_classes: list[str]
    bearing_group: str | None
    channels: OneOrMore[str] | None
    resample_to: Annotated[int, Field(ge=100, le=1_000_000)] | None
    batch_size: Annotated[int, Field(ge=2, le=65_536)]
    step: PositiveInt | None
    windows_per_class: Annotated[int, Field(ge=1, le=1_000_000)]
    gain: Range[PositiveFloat] | None
    label_fraction: Annotated[float, Field(gt=0, le=1)]
    imbalance: Annotated[float, Field(ge=1)] | None
    rebalance: Literal["oversample", "undersample"] | None


class ModelSettings(Component):
    name: str
    window: Annotated[int, Field(ge=2)]
    scaling: Literal["window", "none"]
    adabn: bool

    needs_variation: ClassVar[bool] = False  # whether a constant window is an error


class NetworkSettings(ModelSettings):
    family: Literal["network"]


class AutoencoderSettings(ModelSettings):
    family: Literal["autoencoder"]
    pretrain_epochs: NonNegativeInt
    layerwise: bool
    freeze_encoder: bool
    joint_weight: NonNegativeFloat

    @field_validator("joint_weight")
    @classmethod
    def _needs_a_free_encoder(cls, weight: float, others: ValidationInfo) -> float:
        if weight and others.data.get("freeze_encoder"):
            raise ValueError("with model.freeze_encoder=true it could change nothing")
        return weight


class EnsembleSettings(ModelSettings):
    family: Literal["ensemble"]
    members: dict[
        str, Annotated[NetworkSettings | AutoencoderSettings, Field(discriminator="family")]
    ] = Field(min_length=1)

    @field_validator("members", mode="before")
    @classmethod
    def _with_shared_defaults(cls, members: Any, others: ValidationInfo) -> Any:
        if not isinstance(members, dict) or not all(isinstance(m, dict) for m in members.values()):
            return members
        shared = {"family": "network", "scaling": others.data.get("scaling"), "adabn": False}
        return {name: shared | member | {"name": name} for name, member in members.items()}

    @model_validator(mode="after")
    def _one_window(self) -> Self:
        for name, member in self.members.items():
            if member.window != self.window or member.adabn:
                raise InputError(
                    f"The member {name} must take the ensemble's window and adabn. Change "
                    f"model.window or model.adabn, and keep model.members.{name}.window at "
                    "${model.window}."
                )
        return self


class InputSettings(Component):
    scaler: Literal["overall", "per_entry", "none"]


class EstimatorSettings(ModelSettings):
    family: Literal["estimator"]
    input: InputSettings
    matrices: bool = False

    needs_variation = True


class AlarmSettings(Section):
    false_alarm_rate: Ratio
    min_sigmas: Annotated[float, Field(ge=0, le=30)]
    consecutive: Annotated[int, Field(ge=1, le=10_000)]


class DetectorSettings(ModelSettings):
    family: Literal["detector"]
    window: Annotated[NonNegativeInt, BeforeValidator(lambda value: value or 0)]  # 0: left open
    scaling: Literal["none"]
    trained: bool
    alarm: AlarmSettings
    scoring: dict[str, float]


class SplitSettings(Component):
    name: str
    train_ratio: Ratio
    val_ratio: Ratio
    folds: Annotated[int, Field(ge=2, le=100)] | None
    fold: Annotated[int, Field(ge=0)] | None
    train_size: PositiveInt | None
    test_size: PositiveInt | None
    test_data: DataSettings | None = None


class NoiseSettings(Section):
    snr_db: Decibels | None
    train_snr_db: Range[Decibels] | None


class TrainerSettings(Section):
    max_epochs: PositiveInt
    learning_rate: PositiveFloat
    warmup: Annotated[float, Field(ge=0, le=1)]
    plateau_epochs: PositiveInt
    plateau_factor: Ratio
    class_weights: bool
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"]
    precision: Literal["auto", "32-true", "bf16-mixed"]
    enable_progress_bar: bool


class Settings(Section):
    data: DataSettings
    model: (
        NetworkSettings
        | AutoencoderSettings
        | EnsembleSettings
        | EstimatorSettings
        | DetectorSettings
    ) = Field(discriminator="family")
    split: SplitSettings
    noise: NoiseSettings
    trainer: TrainerSettings
    logger: Component
    seed: Seed
    output_dir: str

    @property
    def simulated(self) -> bool:
        """Whether any signal of the job is."""
        return any(data and data.simulated for data in (self.data, self.split.test_data))


def flatten(config: Any, prefix: str = "") -> dict[str, Any]:
    """Nested settings under the dotted keys that users type."""
    flat = {}
    for key, value in config.items():
        name = f"{prefix}{key}"
        flat.update(flatten(value, f"{name}.") if isinstance(value, dict) else {name: value})
    return flat


def parse_settings(config: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        raise InputError(explain_invalid(error)) from error


def explain_invalid(error: ValidationError, section: str = "") -> str:
    problem = error.errors()[0]
    parts = [part for part in (section, *problem["loc"]) if part and isinstance(part, str)]
    if problem["type"] == "union_tag_invalid":
        facts = problem["ctx"]
        return f"model.family={facts['tag']} does not exist. Choose from: {facts['expected_tags']}."
    if not section and parts[0] == "model":
        del parts[1:2]  # pydantic names the family there
        if parts[1:2] == ["members"]:
            del parts[3:4]
    key = ".".join(parts)
    if key == "model.input":
        return "An estimator needs an input. In its YAML file, add `defaults: [input: statistics]`."
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} is not a setting. Add --help to see them all."
    if problem["type"].startswith("missing"):
        return f"{key} is not set. Give it a value."
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    return f"{key}={problem['input']} is not valid: {reason}."
