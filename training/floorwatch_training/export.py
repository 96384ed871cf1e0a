"""Writes a model folder, and checks that the box will compute what torch did."""

import hashlib
import io
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from floorwatch.arrays import Floats
from floorwatch.detect import model
from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.frontend import FrontEnd
from floorwatch.errors import FloorwatchError
from floorwatch_training.fit import embed

TOLERANCE = 1e-3


def to_onnx(network: nn.Module, front: FrontEnd, log_mels: np.ndarray, output: str) -> bytes:
    """Raises FloorwatchError unless onnxruntime agrees with torch on `log_mels`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        example = torch.zeros(1, front.frames, front.bands)
        program = torch.onnx.export(
            network, (example,), input_names=["log_mel"], output_names=[output], opset_version=18, verbose=False
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with the trainer's own paths
    onnx: bytes = proto.SerializeToString()
    exported, expected = model.Network(onnx), embed(network, log_mels)
    error = np.abs([exported.run(log_mel.astype(np.float32)) for log_mel in log_mels] - expected).max()
    if not error <= TOLERANCE * max(1, np.abs(expected).max()):
        raise FloorwatchError(f"the exported network differs from the trained one by {error:.2g}")
    return onnx


def write_model(
    folder: Path,
    networks: dict[str, bytes],
    bank: Bank,
    scorers: dict[str, Floats],
    front: FrontEnd,
    rule: Rule,
    made_from: dict[str, Any],
) -> None:
    templates = {"embeddings": bank.embeddings, "labels": np.array(bank.labels)}
    parts = networks | {model.BANK: _npz(templates), model.SCORERS: _npz(scorers)}
    sha256 = {name: hashlib.sha256(content).hexdigest() for name, content in parts.items()}
    manifest = model.Manifest(format=2, front_end=front, rule=rule, sha256=sha256, made_from=made_from)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {**parts, model.MANIFEST: manifest.model_dump_json(indent=1).encode() + b"\n"}.items():
        (folder / name).write_bytes(content)


def rewrite(source: model.Model, folder: Path, **changes: Any) -> model.Model:
    """A copy of `source` in `folder`, with other arguments for `write_model`."""
    parts: dict[str, Any] = {"bank": source.bank, "scorers": source.scorers, "front": source.front, "rule": source.rule}
    names = {model.ENCODER, model.JUDGE} & set(source.manifest.sha256)
    networks = {name: (source.folder / name).read_bytes() for name in sorted(names)}
    parts |= {"made_from": source.manifest.made_from, **changes}
    write_model(folder, networks, **parts)
    return model.Model(folder)


def _npz(arrays: dict[str, Any]) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()
