"""Everything that decides what a training run produces. docs/training.md describes each key."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from floorwatch.detect.bank import Rule
from floorwatch.detect.frontend import FrontEnd
from floorwatch.settings import Table, read_toml

Strategy = Literal["P-N-PAIRS", "P-PAIRS", "N-PAIRS", "NO-PAIRS"]
Chance = Annotated[float, Field(ge=0, le=1)]
View = Literal["level", "under-peak"]


class Variations(Table):
    """The chance that each change is made to an example."""

    plain: Chance = 0.42  # none of the changes below, but for a background and a little speed
    simulated: Chance = 0.03  # a fall from the physical model takes the place of the recorded one
    blended: Chance = 0.15  # a fall is mixed with another
    denoised: Chance = 0.05
    room: Chance = 0.3
    modes: Chance = 0.7
    colour: Chance = 0.4
    resonance: Chance = 0.2
    high_pass: Chance = 0.55
    low_pass: Chance = 0.3
    background: Chance = 0.5
    clipping: Chance = 0.1
    gain_control: Chance = 0.15
    speed: float = Field(1.3, ge=1, le=1.4)  # the most by which a sound is sped up or slowed down


class Data(Table):
    never_train_on: tuple[str, ...] = ()  # sources, or clips by their path in the manifest
    examples: PositiveInt = 120_000
    augment: bool = True
    variations: Variations = Variations()
    through_floor: Chance = 0  # that an example, even one as recorded, is given the colour of a floor sensor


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
    time_pooling: Literal["mean", "mean-max", "none"] = "mean"
    dense: tuple[PositiveInt, ...] = ()
    dropout: float = Field(0, ge=0, lt=1)
    latent: PositiveInt
    unit_length: bool = False
    twin_head: int = Field(0, ge=0)  # further outputs, used only by loss.twins
    members: PositiveInt = 1  # encoders trained from different seeds, whose latent spaces are joined
    literal_weight: NonNegativeFloat = 0  # of each further member, trained briefly on the sounds as recorded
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


class Student(Table):
    """One small encoder that learns the embeddings of all the members together, and runs in their place."""

    layers: tuple[Layer, ...] = Field(min_length=1)
    dense: tuple[PositiveInt, ...] = ()
    recorded_share: float = Field(0.3, ge=0, le=0.9)  # of its examples
    schedule: Schedule


class Templates(Table):
    kind: Literal["balanced", "drawn"] = "balanced"
    held_out_falls: float = Field(0.2, gt=0, lt=1)  # balanced
    falls: PositiveInt = 600  # drawn
    others: PositiveInt = 1400  # drawn
    recorded_falls: int = Field(0, ge=0)  # drawn, in addition, from the sounds as recorded
    recorded_others: int = Field(0, ge=0)


class Recipe(Table):
    seed: int = Field(0, ge=0)
    fusion: bool = False  # also train a model for each left-out room, to give fusion its references
    front_end: FrontEnd = FrontEnd()
    data: Data = Data()
    network: Network
    loss: Loss = Loss()
    schedule: Schedule
    student: Student | None = None
    bank: Templates = Templates()
    rule: Rule | Literal["paper"] = "paper"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.loss.twins and not (self.network.twin_head and self.loss.pairs == "whole-batch"):
            raise ValueError('loss.twins needs network.twin_head and loss.pairs = "whole-batch"')
        return self


def load_recipe(name_or_path: str) -> Recipe:
    """A recipe file, or a built-in recipe by name."""
    built_in = Path(str(files("floorwatch_training") / "recipes" / f"{name_or_path}.toml"))
    return read_toml(built_in if name_or_path.isalpha() and built_in.exists() else Path(name_or_path), Recipe)
