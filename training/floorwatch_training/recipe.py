"""Everything that decides what a training run produces. docs/training.md describes each key."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, RootModel, ValidationError, model_validator

from floorwatch.detect.bank import Rule
from floorwatch.detect.frontend import FrontEnd
from floorwatch.errors import FloorwatchError
from floorwatch.settings import Table, explain, read_toml

Strategy = Literal["P-N-PAIRS", "P-PAIRS", "N-PAIRS", "NO-PAIRS"]
Chance = Annotated[float, Field(ge=0, le=1)]
View = Literal["level", "under-peak", "over-before"]


class Variations(Table):
    """The chance that each change is made to an example."""

    plain: Chance = 0.3  # it keeps its own room and sensor
    deepened: Chance = 0.3  # a sound that is no impact is slowed by up to an octave, and dulled
    repeated: Chance = 0.15  # an impact that is no fall comes again and again, at a walking pace
    room: Chance = 0.35
    modes: Chance = 0.7
    colour: Chance = 0.5
    resonance: Chance = 0.2
    high_pass: Chance = 0.45
    low_pass: Chance = 0.3
    background: Chance = 0.5
    cut: Chance = 0.15  # at each end
    clipping: Chance = 0.12
    gain_control: Chance = 0.3
    speed: float = Field(1.3, ge=1, le=1.4)  # the most by which a sound is sped up or slowed down


class Imitations(Table):
    """The share of the examples that each kind of made-up sound has."""

    tumble: Chance = 0
    walk: Chance = 0
    knocks: Chance = 0
    talk: Chance = 0
    snoring: Chance = 0
    music: Chance = 0
    machine: Chance = 0


class Data(Table):
    never_train_on: tuple[str, ...] = ()  # sources, or clips by their path in the manifest
    set_aside: tuple[str, ...] = ()  # sources that neither train nor tune anything, kept for the final figures
    examples: PositiveInt = 120_000  # from each fold
    augment: bool = True
    variations: Variations = Variations()
    imitations: Imitations = Imitations()
    through_floor: Chance = 0  # that an example, even one as recorded, is given the colour of a floor sensor
    recolour_db: NonNegativeFloat = (
        0  # the most by which an example's bands are raised and lowered, each time it is met
    )
    impacts: tuple[str, ...] = ()  # the labels, besides falls, of things that hit something
    steps: tuple[str, ...] = ()  # those of a person's steps
    mixed: tuple[str, ...] = ()  # the labels of clips that hold both impacts and other sounds


class Layer(Table):
    """Shapes are (bands, frames)."""

    channels: PositiveInt
    kernel: tuple[PositiveInt, PositiveInt] = (3, 3)
    shrink: tuple[PositiveInt, PositiveInt] = (1, 1)


class Network(Table):
    views: tuple[View, ...] = Field(("level",), min_length=1)
    depth_db: float = Field(70, gt=0)
    layers: tuple[Layer, ...] = Field(min_length=1)
    shrink_by: Literal["max-pool", "stride"] = "max-pool"
    batch_norm: bool = False
    time_pooling: Literal["mean", "mean-max", "mean-max-impact", "none"] = "mean"
    dense: tuple[PositiveInt, ...] = ()
    dropout: float = Field(0, ge=0, lt=1)
    latent: PositiveInt
    unit_length: bool = False
    twin_head: int = Field(0, ge=0)  # further outputs, used only by loss.twins
    detail: int = Field(0, ge=0)  # further dimensions, which tell one sound from another
    detail_scale: float = Field(0.3, gt=0)


class Loss(Table):
    strategy: Strategy = "P-PAIRS"
    pairs: Literal["drawn", "whole-batch"] = "drawn"
    margin: float = Field(1, gt=0)
    latent: NonNegativeFloat = 1
    reconstruction: NonNegativeFloat = 1
    consistency: NonNegativeFloat = 1  # weighs the paper's third and fourth terms, one for each twin
    neighbours: NonNegativeFloat = 0
    twins: NonNegativeFloat = 0
    naming: NonNegativeFloat = 0


class Schedule(Table):
    steps: PositiveInt
    batch: int = Field(ge=4)  # pairs, so twice as many examples
    optimiser: Literal["adadelta", "adamw"] = "adadelta"
    learning_rate: float = Field(1, gt=0)
    weight_decay: NonNegativeFloat = 0
    fall_share: float = Field(0.35, gt=0, lt=1)  # of a whole batch


class Judge(Table):
    """A second network. It says whether a sound is a fall, an impact at all, or a step."""

    layers: tuple[Layer, ...] = Field(min_length=1)
    members: PositiveInt = 1  # trained from different seeds, and averaged
    schedule: Schedule


class Calibration(Table):
    """The thresholds are set so that these shares of the left-out falls are found."""

    people: Chance = 0.75
    dummy: Chance = 0.9
    people_sure: Chance = 0.5  # of those found
    dummy_sure: Chance = 0.97


class Evaluation(Table):
    """What the corpus's clips stand for in the composed scenes. Each is a list of labels, but for `home`."""

    home: tuple[str, ...] = ()  # the sources that give alarms an hour; by default, all
    walks: tuple[str, ...] = ()  # whole walks, in the air
    floor_walks: tuple[str, ...] = ()  # whole walks, through the floor
    doors: tuple[str, ...] = ()
    shouts: tuple[str, ...] = ()
    bangs: tuple[str, ...] = ()
    television: tuple[str, ...] = ()


class Templates(Table):
    kind: Literal["balanced", "drawn"] = "balanced"
    held_out_falls: float = Field(0.2, gt=0, lt=1)  # balanced
    falls: PositiveInt = 600  # drawn
    others: PositiveInt = 1400  # drawn
    recorded_falls: int = Field(0, ge=0)  # drawn, in addition, from the sounds as recorded
    recorded_others: int = Field(0, ge=0)


class Recipe(Table):
    seed: int = Field(0, ge=0)
    fusion: bool = False  # give fusion its references, from the models of the folds
    front_end: FrontEnd = FrontEnd()
    data: Data = Data()
    network: Network
    loss: Loss = Loss()
    schedule: Schedule
    judge: Judge | None = None
    bank: Templates = Templates()
    rule: Rule | Literal["paper"] = "paper"
    calibration: Calibration | None = None  # without it, the rule's own thresholds stand
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.loss.twins and not (self.network.twin_head and self.loss.pairs == "whole-batch"):
            raise ValueError('loss.twins needs network.twin_head and loss.pairs = "whole-batch"')
        return self


def load_recipe(name_or_path: str) -> Recipe:
    """A built-in recipe by name, or a recipe file.

    A file holds only what differs from the default recipe, unless it has its own `network.layers`, `network.latent`
    and `schedule.steps`: then it stands alone.
    """
    path = _built_in(name_or_path)
    if not (name_or_path.isalpha() and path.exists()):
        path = Path(name_or_path)
    own = read_toml(path, _AnyTables).model_dump()
    needed = (("network", "layers"), ("network", "latent"), ("schedule", "steps"))
    if not all(isinstance(own.get(table), dict) and key in own[table] for table, key in needed):
        own = _merged(read_toml(_built_in("default"), _AnyTables).model_dump(), own)
    try:
        return Recipe.model_validate(own)
    except ValidationError as error:
        raise FloorwatchError(f"{path}: {explain(error, Recipe)}") from error


_AnyTables = RootModel[dict[str, Any]]


def _built_in(name: str) -> Path:
    return Path(str(files("floorwatch_training") / "recipes" / f"{name}.toml"))


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Table by table. `false` in a table's place takes it out."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and value is False:
            del merged[key]
        else:
            both = isinstance(value, dict) and isinstance(base.get(key), dict)
            merged[key] = _merged(base[key], value) if both else value
    return merged
