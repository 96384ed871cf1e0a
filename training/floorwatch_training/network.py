"""The Siamese convolutional autoencoder of Droghini et al. The twins share weights, so there is one of each part."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwatch.detect.frontend import FrontEnd
from floorwatch_training.recipe import Layer, Network, View

CHUNK = 32


class Encoder(nn.Module):
    """(n, frames, bands) in dB below the loudest cell, to (n, latent + twin head + naming head)."""

    def __init__(self, shape: Network, front: FrontEnd, naming_head: int = 0) -> None:
        super().__init__()
        self.shape = shape
        channels, frames, bands = len(shape.views), front.frames, front.bands
        convolutions: list[nn.Module] = []
        for layer in shape.layers:
            convolutions += _stage(channels, layer, shape)
            channels = layer.channels
            bands, frames = math.ceil(bands / layer.shrink[0]), math.ceil(frames / layer.shrink[1])
        self.convolutions = nn.Sequential(*convolutions)
        self.map_shape = channels, bands
        self._impact_frame = frames * front.before_hops // front.frames
        self._before = max(1, front.before_hops * 5 // 7)  # frames that the impact has not reached
        width = channels * bands * {"mean": 1, "mean-max": 2, "mean-max-impact": 3, "none": frames}[shape.time_pooling]
        self.dense = _dense([width, *shape.dense, shape.latent + shape.twin_head + naming_head], shape.dropout)

    def forward(self, log_mel: Tensor) -> Tensor:
        return self.project(self.features(self.views(log_mel)))

    def features(self, views: Tensor) -> Tensor:
        if len(views) > CHUNK and not self.shape.batch_norm:  # the same sums, in pieces that stay in the cache
            return torch.cat([self.features(part) for part in torch.split(views, CHUNK)])
        maps: Tensor = self.convolutions(views)
        if self.shape.time_pooling == "mean":
            maps = maps.mean(2)
        elif self.shape.time_pooling == "mean-max":
            maps = torch.cat((maps.mean(2), maps.amax(2)), 1)
        elif self.shape.time_pooling == "mean-max-impact":
            maps = torch.cat((maps.mean(2), maps.amax(2), maps[:, :, self._impact_frame]), 1)
        return maps.flatten(1)

    def project(self, features: Tensor) -> Tensor:
        code: Tensor = self.dense(features)
        if not self.shape.unit_length:
            return code
        return torch.cat((functional.normalize(code[:, : self.shape.latent]), code[:, self.shape.latent :]), 1)

    def views(self, log_mel: Tensor) -> Tensor:
        """Each from about -1 to 1."""
        views = [self._view(log_mel[:, None], view) for view in self.shape.views]
        return torch.cat(views, 1).contiguous(memory_format=torch.channels_last)

    def _view(self, decibels: Tensor, view: View) -> Tensor:
        if view == "under-peak":  # a sound's decay, and none of the sensor's colour
            return 1 + (decibels - decibels.amax(2, keepdim=True)).clamp(min=-30) / 15
        if view == "over-before":  # what the sound adds to whatever was going on
            return ((decibels - decibels[:, :, : self._before].mean(2, keepdim=True)) / 15).clamp(-1, 3) - 0.5
        return 1 + decibels.clamp(min=-self.shape.depth_db) * (2 / self.shape.depth_db)


class Embedder(nn.Module):
    """What the box runs of an encoder: its latent space, then the detail.

    Training squeezes out whatever does not part falls from the rest. A room needs some of it back, to tell its own
    door from a fall, so the detail is the main components of the features before the dense layers.
    """

    def __init__(self, encoder: Encoder, sample: Tensor) -> None:
        super().__init__()
        self.encoder, self.detail, shape = encoder, None, encoder.shape
        if shape.detail:
            with torch.no_grad():
                features = torch.cat([self._parts(part)[1] for part in torch.split(sample, 256)])
                centre = features.mean(0)
                _, spreads, axes = torch.linalg.svd(features - centre, full_matrices=False)
                axes = (axes / (spreads[:, None] + 1e-6).sqrt())[: shape.detail]  # half whitened
                axes *= shape.detail_scale / ((features - centre) @ axes.T).square().sum(1).mean().sqrt()
            self.detail = nn.Linear(len(centre), len(axes))
            self.detail.load_state_dict({"weight": axes, "bias": -axes @ centre})

    def forward(self, log_mel: Tensor) -> Tensor:
        latent, features = self._parts(log_mel)
        return latent if self.detail is None else torch.cat((latent, self.detail(features)), 1)

    def _parts(self, log_mel: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder.features(self.encoder.views(log_mel))
        return self.encoder.project(features)[:, : self.encoder.shape.latent], functional.normalize(features)


class Jury(nn.Module):
    """The judge that the box runs: the mean of its members' first `answers` outputs."""

    def __init__(self, members: list[Encoder], answers: int) -> None:
        super().__init__()
        self.members, self._answers = nn.ModuleList(members), answers

    def forward(self, log_mel: Tensor) -> Tensor:
        return torch.stack([member(log_mel)[:, : self._answers] for member in self.members]).mean(0)


class Decoder(nn.Module):
    """The encoder's mirror. Pooling has lost the input's length, so every reconstruction has the same few frames."""

    def __init__(self, encoder: Encoder, front: FrontEnd) -> None:
        super().__init__()
        shape = self._shape = encoder.shape
        self._map_shape, self._bands = encoder.map_shape, front.bands
        self.dense = _dense([shape.latent, *reversed(shape.dense), math.prod(encoder.map_shape)], shape.dropout)
        stages: list[nn.Module] = [nn.ReLU()]
        channels = shape.layers[-1].channels
        for layer in reversed(shape.layers):
            stages += [nn.Upsample(scale_factor=layer.shrink[::-1]), *_same(channels, layer), nn.ReLU()]
            channels = layer.channels
        self.convolutions = nn.Sequential(*stages, nn.Conv2d(channels, 1, 3, padding=1), nn.Tanh())

    def forward(self, latent: Tensor) -> Tensor:
        channels, bands = self._map_shape
        image: Tensor = self.convolutions(self.dense(latent).reshape(-1, channels, 1, bands))
        return (image[:, 0, :, : self._bands] - 1) * (self._shape.depth_db / 2)


class Autoencoder(nn.Module):
    def __init__(self, shape: Network, front: FrontEnd, naming_head: int = 0) -> None:
        super().__init__()
        self.encoder = Encoder(shape, front, naming_head)
        self.decoder = Decoder(self.encoder, front)
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.Linear) and module.bias is not None:
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)


def _same(channels: int, layer: Layer, stride: tuple[int, int] = (1, 1)) -> list[nn.Module]:
    """A convolution that keeps the size, but for its stride. An even kernel needs one more row on one side."""
    bands, frames = layer.kernel
    convolution = nn.Conv2d(channels, layer.channels, (frames, bands), stride, ((frames - 1) // 2, (bands - 1) // 2))
    extra = (0, 1 - bands % 2, 0, 1 - frames % 2)
    return [nn.ZeroPad2d(extra), convolution] if any(extra) else [convolution]


def _stage(channels: int, layer: Layer, shape: Network) -> list[nn.Module]:
    shrink = layer.shrink[::-1]
    stage = _same(channels, layer, shrink if shape.shrink_by == "stride" else (1, 1))
    if shape.shrink_by == "max-pool" and shrink != (1, 1):
        stage.append(nn.MaxPool2d(shrink, ceil_mode=True))
    if shape.batch_norm:
        stage.append(nn.BatchNorm2d(layer.channels))
    return [*stage, nn.ReLU(inplace=True)]


def _dense(widths: list[int], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])
