"""The paper's four loss terms (its equation 3), and three of our own."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from floorwatch_training.network import Autoencoder
from floorwatch_training.pairs import Batch
from floorwatch_training.recipe import Loss

TEMPERATURE = 0.15
DOUBT = 0.02  # in every label of fall or not


def total_loss(network: Autoencoder, log_mels: Tensor, falls: Tensor, batch: Batch, weights: Loss) -> Tensor:
    size = network.encoder.shape.latent
    code = network.encoder(log_mels)
    latent, twin_head, naming_head = code.tensor_split((size, size + network.encoder.shape.twin_head), 1)
    loss = weights.latent * contrastive(latent, batch, weights)
    if weights.reconstruction or weights.consistency:
        rebuilt = network.decoder(latent)
        # Scaled so that one margin suits both spaces.
        scale = 2 / network.encoder.shape.depth_db / rebuilt[0].numel() ** 0.5
        loss = loss + weights.reconstruction * contrastive(rebuilt.flatten(1) * scale, batch, weights)
        # Twice the mean over the batch is the sum of the two twins' terms.
        loss = loss + weights.consistency * 2 * functional.mse_loss(network.encoder(rebuilt)[:, :size], latent)
    if weights.neighbours:
        loss = loss + weights.neighbours * neighbours(latent, falls)
    if weights.twins:
        loss = loss + weights.twins * twins(twin_head)
    if weights.naming:
        loss = loss + weights.naming * naming(naming_head, falls, torch.from_numpy(batch.classes))
    return loss


def contrastive(points: Tensor, batch: Batch, weights: Loss) -> Tensor:
    """Equation 4: alike pairs attract, and unlike pairs repel while they are closer than the margin."""
    if weights.pairs == "drawn":
        distances = ((points[batch.left] - points[batch.right]).square().sum(1) + 1e-9).sqrt()
        shares = np.full(len(batch.sets), 1 / len(batch.sets))
    else:
        distances = (_squared_distances(points)[batch.left, batch.right] + 1e-9).sqrt()
        shares = 1 / np.bincount(batch.sets)[batch.sets]
    errors = torch.where(torch.from_numpy(batch.alike), distances, (weights.margin - distances).clamp(min=0))
    return (errors.square() / 2 * torch.from_numpy(shares).float()).sum()


def neighbours(points: Tensor, falls: Tensor) -> Tensor:
    """How often a soft nearest-neighbour vote would take a fall for another sound, or the reverse."""
    count = len(points)
    # An example may lean neither on itself nor on its twin from the same clip.
    related = torch.eye(count // 2, dtype=torch.bool).repeat(2, 2)
    votes = (-_squared_distances(points) / (2 * TEMPERATURE)).masked_fill(related, -1e4).log_softmax(1)
    return -votes.masked_fill(falls[:, None] != falls, -1e4).logsumexp(1).mean()


def twins(head: Tensor) -> Tensor:
    """Each example must pick out its twin. This keeps the features general, where a few falls would not."""
    count = len(head)
    unit = functional.normalize(head)
    likeness = (unit @ unit.T / TEMPERATURE).masked_fill(torch.eye(count, dtype=torch.bool), -1e4)
    return functional.cross_entropy(likeness, torch.arange(count).roll(count // 2))


def naming(head: Tensor, falls: Tensor, classes: Tensor) -> Tensor:
    """The first output says whether it is a fall, and the rest which class it is. Telling a door from a drawer teaches
    the encoder more about both than calling them no fall."""
    fall = functional.binary_cross_entropy_with_logits(head[:, 0], torch.where(falls, 1 - DOUBT, DOUBT))
    return fall + functional.cross_entropy(head[:, 1:], classes) / 2


def _squared_distances(points: Tensor) -> Tensor:
    lengths = points.square().sum(1)
    return (lengths[:, None] + lengths - 2 * points @ points.T).clamp(min=0)
