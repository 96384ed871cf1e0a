"""A model folder: the encoder, the template bank, the judge and the manifest that binds them."""

import hashlib
import io
import math
import os
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import onnxruntime
from pydantic import BaseModel, ConfigDict, ValidationError

from floorwatch.arrays import Floats
from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.features import LogMel
from floorwatch.detect.fingerprint import Fingerprints, fingerprint
from floorwatch.detect.frontend import FrontEnd
from floorwatch.errors import FloorwatchError

MANIFEST, ENCODER, BANK, SCORERS = "manifest.json", "encoder.onnx", "bank.npz", "scorers.npz"
JUDGE = "judge.onnx"
LOG_ODDS_SPAN = 16.0  # of the judge's, from a score of 0 to one of 1


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1, 2]  # 2 adds the judge, and the rule's keys after `threshold`
    front_end: FrontEnd
    rule: Rule
    sha256: dict[str, str]
    made_from: dict[str, Any]  # the data, recipe and seed


class Network:
    """An ONNX graph from one log-mel to one vector. Safe to call from several threads."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
        self._outputs = [self._session.get_outputs()[0].name]

    def run(self, log_mel: Floats) -> Floats:
        vector: Floats = self._session.run(self._outputs, {"log_mel": log_mel[None]})[0][0]
        return vector


class Encoder(Network):
    """Windows of sound to embeddings."""

    def __init__(self, onnx: bytes, front: FrontEnd) -> None:
        super().__init__(onnx)
        self.log_mel = LogMel(front)

    def __call__(self, audio: Floats) -> Floats:
        return self.run(self.log_mel(audio))


class Opinion(NamedTuple):
    """The judge's log-odds that a sound is each of these."""

    fall: float
    impact: float  # of any kind, as against a voice, music or a machine
    step: float


class Model:
    """Loads and checks `folder`, or the shipped model. Raises FloorwatchError if it is missing or damaged."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or str(files("floorwatch_models") / "default"))
        try:
            self.manifest = Manifest.model_validate_json(self._read(MANIFEST))
        except ValidationError as error:
            first = error.errors()[0]
            raise self._damaged(" ".join([MANIFEST, *map(str, first["loc"])]) + f": {first['msg']}") from error
        self.name = hashlib.sha256(self._read(MANIFEST)).hexdigest()[:12]  # changes with any part of the model
        self.front, self.rule = self.manifest.front_end, self.manifest.rule
        onnx, npz = self._verified(ENCODER), self._verified(BANK)
        scorers, judge = (self._verified(name) if name in self.manifest.sha256 else None for name in (SCORERS, JUDGE))
        try:
            self.scorers: dict[str, Floats] = dict(np.load(io.BytesIO(scorers), allow_pickle=False)) if scorers else {}
            self.encoder = Encoder(onnx, self.front)
            self.judge = Network(judge) if judge else None
            with np.load(io.BytesIO(npz), allow_pickle=False) as arrays:
                self.bank = Bank(arrays["embeddings"], arrays["labels"].tolist())
            Sound(self, np.zeros(self.front.window_samples, np.float32)).judged()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise self._damaged(f"its parts do not work together ({str(error).splitlines()[0]})") from error
        if not 0 < self.bank.falls < len(self.bank.labels):
            raise self._damaged("its bank needs both falls and other sounds")

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise self._damaged(f"{name}: {error.strerror}") from error

    def _verified(self, name: str) -> bytes:
        content = self._read(name)
        if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(name):
            raise self._damaged(f"{name} is damaged (it does not match its checksum)")
        return content

    def _damaged(self, cause: str) -> FloorwatchError:
        return FloorwatchError(f"cannot use the model in {self.folder}: {cause}")


class Sound:
    """One window as a model hears it, before any lesson. The judge is slower, so it runs only when it is asked."""

    def __init__(self, model: Model, audio: Floats) -> None:
        self._model, self._audio, self._log_mel = model, audio, model.encoder.log_mel(audio)
        self.embedding = model.encoder.run(self._log_mel)
        self.by_bank = model.bank.score(self.embedding, model.rule)

    @cached_property
    def opinion(self) -> Opinion | None:
        """None if the model has no judge."""
        return Opinion(*self._model.judge.run(self._log_mel).tolist()) if self._model.judge else None

    @cached_property
    def fingerprint(self) -> Fingerprints:
        return fingerprint(self._audio, self._model.front)

    def judged(self) -> float:
        """The bank's score and the judge's together, from 0 to 1. A fall must first be an impact."""
        if (opinion := self.opinion) is None:
            return self.by_bank
        log_odds = opinion.fall - math.log1p(math.exp(min(-opinion.impact, 30)))
        share = self._model.rule.judge_share
        return (1 - share) * self.by_bank + share * min(1, max(0, 0.5 + log_odds / LOG_ODDS_SPAN))
