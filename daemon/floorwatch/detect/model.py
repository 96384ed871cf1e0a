"""A model folder: the encoder, the template bank and the manifest that binds them."""

import hashlib
import io
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnxruntime
from pydantic import BaseModel, ConfigDict, ValidationError

from floorwatch.arrays import Floats
from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.features import LogMel
from floorwatch.detect.frontend import FrontEnd
from floorwatch.errors import FloorwatchError

MANIFEST, ENCODER, BANK, SCORERS = "manifest.json", "encoder.onnx", "bank.npz", "scorers.npz"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1]
    front_end: FrontEnd
    rule: Rule
    sha256: dict[str, str]
    made_from: dict[str, Any]  # the data, recipe and seed


class Encoder:
    """Windows of sound to embeddings. Safe to call from several threads."""

    def __init__(self, onnx: bytes, front: FrontEnd) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
        self.log_mel = LogMel(front)

    def __call__(self, audio: Floats) -> Floats:
        return self.embed(self.log_mel(audio))

    def embed(self, log_mel: Floats) -> Floats:
        embedding: Floats = self._session.run(["embedding"], {"log_mel": log_mel[None]})[0][0]
        return embedding


class Model:
    """Loads and checks `folder`, or the shipped model. Raises FloorwatchError if it is missing or damaged."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or Path(str(files("floorwatch_models") / "default"))
        try:
            self.manifest = Manifest.model_validate_json(self._read(MANIFEST))
        except ValidationError as error:
            first = error.errors()[0]
            raise self._damaged(" ".join([MANIFEST, *map(str, first["loc"])]) + f": {first['msg']}") from error
        self.name = hashlib.sha256(self._read(MANIFEST)).hexdigest()[:12]  # changes with any part of the model
        self.front, self.rule = self.manifest.front_end, self.manifest.rule
        onnx, npz = self._verified(ENCODER), self._verified(BANK)
        scorers = self._verified(SCORERS) if SCORERS in self.manifest.sha256 else None
        try:
            self.scorers: dict[str, Floats] = dict(np.load(io.BytesIO(scorers), allow_pickle=False)) if scorers else {}
            self.encoder = Encoder(onnx, self.front)
            with np.load(io.BytesIO(npz), allow_pickle=False) as arrays:
                self.bank = Bank(arrays["embeddings"], arrays["labels"].tolist())
            self.bank.distances(self.encoder(np.zeros(self.front.window_samples, np.float32)))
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
