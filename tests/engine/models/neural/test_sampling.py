"""Tests of the networks' training samples and mini-batches."""

from itertools import islice

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from headscarp.models.neural.sampling import (
    WeightedSamples,
    draw_balanced_sample,
    generate_minibatches,
    select_early_stopping_mask,
)


def test_minibatches_draw_the_cells_of_each_label_in_proportion_to_their_weights():
    labels = np.array([1, 0, 0, 1, 0], bool)
    samples = WeightedSamples.from_balanced_weights(np.arange(5)[None], labels, np.array([1, 5, 2, 3, 3]), "cpu")
    batches = generate_minibatches([samples], 4, np.random.default_rng(0))
    cells = torch.stack(list(islice(batches, 5000)))[:, 0, 0].long()
    assert_allclose(cells[:, :2].flatten().bincount(minlength=5) / 10_000, [0, 0.5, 0.2, 0, 0.3], atol=0.015)
    assert_allclose(cells[:, 2:].flatten().bincount(minlength=5) / 10_000, [0.25, 0, 0, 0.75, 0], atol=0.015)


def test_subsampling_preserves_the_weight_of_small_landslides():
    # Ten landslides of one cell have the same total weight as the other 5,000 landslide cells.
    labels = np.arange(9000) < 5010
    weights = np.r_[np.ones(10), np.full(5000, 10 / 5000), np.ones(3990)]
    cells, sample_weights = draw_balanced_sample(labels, weights, 1000, np.random.default_rng(0))
    assert len(set(cells)) == len(cells) <= 1000
    assert sample_weights[cells < 10].sum() / sample_weights[labels[cells]].sum() == pytest.approx(0.5, abs=0.02)


def test_early_stopping_is_disabled_when_a_label_has_too_few_cells():
    assert not select_early_stopping_mask(np.arange(1000) < 7, 0.2).any()
    assert select_early_stopping_mask(np.arange(1000) < 100, 0.2).sum() == 200
