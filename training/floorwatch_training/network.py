"""The Siamese convolutional autoencoder of Droghini et al. The twins share weights, so there is one of each part."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwatch.detect.frontend import FrontEnd
from floorwatch_training.recipe import Layer, Network


class Encoder(nn.Module):
    """(n, frames, bands) in dB below the loudest cell, to (n, latent + detail)."""

    def __init__(self, shape: Network, front: FrontEnd) -> None:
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
        width = channels * bands * {"mean": 1, "mean-max": 2, "none": frames}[shape.time_pooling]
        self.dense = _dense([width, *shape.dense, shape.latent + shape.detail], shape.dropout)

    def forward(self, log_mel: Tensor) -> Tensor:
        maps = self.convolutions(self._views(log_mel[:, None])).float()
        if self.shape.time_pooling == "mean":
            maps = maps.mean(2)
        elif self.shape.time_pooling == "mean-max":
            maps = torch.cat((maps.mean(2), maps.amax(2)), 1)
        code: Tensor = self.dense(maps.flatten(1)).float()
        latent, detail = code[:, : self.shape.latent], code[:, self.shape.latent :]
        if self.shape.unit_length:
            latent = functional.normalize(latent)
        if not self.shape.detail:
            return latent
        return torch.cat((latent, functional.normalize(detail) * self.shape.detail_scale), 1)

    def _views(self, decibels: Tensor) -> Tensor:
        """Each about -1 to 1. The last two hold none of the sensor's colour."""
        depth = self.shape.depth_db
        level = decibels.clamp(min=-depth)
        views = []
        for view in self.shape.views:
            if view == "level":
                views.append(1 + level * (2 / depth))
            elif view == "over-background":
                background = functional.avg_pool2d(level, (8, 1), ceil_mode=True).amin(2, keepdim=True)
                views.append((level - background) * (2 / depth) - 0.5)
            else:
                views.append(1 + (decibels - decibels.amax(2, keepdim=True)).clamp(min=-30) / 15)
        return torch.cat(views, 1).contiguous(memory_format=torch.channels_last)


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
    def __init__(self, shape: Network, front: FrontEnd) -> None:
        super().__init__()
        self.encoder = Encoder(shape, front)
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
