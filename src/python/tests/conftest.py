import numpy as np
import pytest

import tetrascope


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def sphere(random):
    normals = random.normal(size=(4000, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return tetrascope.Dataset.from_arrays(2 * normals, normals=normals)


@pytest.fixture
def grid():
    axes = [np.linspace(-1, 1, count) for count in (5, 6, 7)]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


@pytest.fixture
def saddle(grid):
    """Its FTLE is 0.5 everywhere."""
    return tetrascope.Dataset.from_flow(grid, grid * [0.5, -0.5, 0], fields={"height": grid[..., 2]})


@pytest.fixture
def splats(random):
    count = 500
    return tetrascope.Dataset.from_splats(
        random.uniform(-1, 1, (count, 3)),
        random.uniform(0.01, 0.05, (count, 3)),
        random.normal(size=(count, 4)),
        random.uniform(0.2, 1, count),
        colors=random.uniform(0, 1, (count, 3)),
    )
