"""The paper's route, training with the room's fall, against enrolling it in the bank alone."""

import tempfile
from itertools import islice
from pathlib import Path

from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch_training.build import with_enrollment
from floorwatch_training.evaluation.splits import Split
from floorwatch_training.evaluation.teaching import commissioning, new_room, rooms, shots, taught
from floorwatch_training.evaluation.trials import Row, Trial, run, tally
from floorwatch_training.recipe import Recipe
from floorwatch_training.train import train_splits


def compare(split: Split, model: Model, recipe: Recipe, folder: Path, count: int) -> list[Row]:
    """For the first `count` shots of each room in `split`. Each needs a training of its own."""
    choices = [choice for _, room in rooms(split.test) for choice in islice(shots(room), count)]
    with tempfile.TemporaryDirectory() as sounds:
        retrained = []
        for number, (shot, ordinary, rest) in enumerate(choices, 1):
            with new_room(model, commissioning(model, shot, ordinary)) as store:
                enrollment = [(lesson, store.snippets(lesson.id)) for lesson in store.all()]
            (own := Path(sounds, str(number))).mkdir()
            retrained.append(
                Split(f"{split.name}-shot-{number}", with_enrollment(split.parts, enrollment, own), tuple(rest))
            )
        models = train_splits(retrained, recipe, folder)
    trials: dict[str, list[Trial]] = {"bank alone": [], "trained with it": [], "both": []}
    for (shot, ordinary, rest), new in zip(choices, models.values(), strict=True):
        trials["bank alone"] += run(rest, taught(model, commissioning(model, shot, ordinary)))
        trials["trained with it"] += run(rest, RoomProfile(new))
        trials["both"] += run(rest, taught(new, commissioning(new, shot, ordinary)))
    return [tally(f"{split.name}, {len(choices)} shots: {name}", each) for name, each in trials.items()]
