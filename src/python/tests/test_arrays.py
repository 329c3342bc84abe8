import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tetrascope
from tetrascope import Dataset

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]


@pytest.mark.parametrize("type_name", TYPES)
@pytest.mark.parametrize("shape", [(50,), (50, 3)])
def test_a_field_keeps_its_type_and_every_bit(random, type_name, shape):
    values = np.frombuffer(random.bytes(8 * 150), type_name)[: np.prod(shape)].reshape(shape)
    field = Dataset.from_arrays(random.random((50, 3)), fields={"own": values}).field("own")
    assert (field.dtype, field.shape, field.tobytes()) == (values.dtype, shape, values.tobytes())


@pytest.mark.parametrize("type_name", ["float32", "float64"])
@pytest.mark.parametrize("offset", [0, 5e6])
def test_points_keep_their_type_and_digits_through_a_file(random, tmp_path, type_name, offset):
    points = (offset + 100 * random.random((200, 3))).astype(type_name)
    Dataset.from_arrays(points).save(tmp_path / "cloud.ply")
    assert_array_equal(tetrascope.open(tmp_path / "cloud.ply").points, points, strict=True)


def test_the_layout_of_an_array_does_not_matter(random):
    points = random.random((40, 3))
    for other in [np.asfortranarray(points), points.astype(">f8"), np.repeat(points, 2, axis=0)[::2], points.tolist()]:
        assert_array_equal(Dataset.from_arrays(other).points, points)


def test_masked_values_are_missing():
    cloud = Dataset.from_arrays(TRIANGLE, fields={"own": np.ma.array([1, 2, 3], mask=[0, 1, 0])})
    assert_array_equal(cloud.field("own"), [1, np.nan, 3])


def test_a_mesh_has_its_parts(tmp_path):
    colors = [[255, 0, 0], [0, 128, 0], [0, 0, 1]]
    made = Dataset.from_arrays(TRIANGLE, [[0, 1, 2]], [[0, 0, 1]] * 3, colors=colors, face_fields={"part": [True]})
    made.save(tmp_path / "mesh.ply", ascii=True)
    assert b"format ascii" in (tmp_path / "mesh.ply").read_bytes()
    mesh = tetrascope.open(tmp_path / "mesh.ply")
    assert (mesh.kind, len(mesh), mesh.field_names, mesh.tets) == ("mesh", 3, ["part"], None)
    assert_array_equal(mesh.triangles, [[0, 1, 2]])
    assert_array_equal(mesh.normals, [[0, 0, 1]] * 3)
    assert_array_equal(mesh.colors, colors)
    with pytest.raises(ValueError, match="read-only"):
        mesh.points[0] = 1
    with pytest.raises(KeyError, match="there are: part"):
        mesh.field("other")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"points": np.zeros((0, 3))}, "no points"),
        ({"points": np.zeros((3, 2))}, "`points` needs 3 columns"),
        ({"triangles": [[0, 1, 3]]}, "out of range"),
        ({"triangles": [[0, 1, -1]]}, "out of range"),
        ({"triangles": [[0, 1, 1.5]]}, "out of range"),
        ({"normals": np.ones((2, 3))}, "`normals` has 2 rows for 3"),
        ({"fields": {"short": [1]}}, "`short` has 1 values for 3"),
    ],
)
def test_bad_arrays_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Dataset.from_arrays(**{"points": TRIANGLE, **arguments})


def test_text_is_no_field():
    with pytest.raises(TypeError, match="real numbers"):
        Dataset.from_arrays(TRIANGLE, fields={"names": ["a", "b", "c"]})


def test_a_flow_on_tets_has_its_frames():
    points = np.array([*TRIANGLE, [0, 0, 1]], float)
    velocity = np.array([[[0.1, 0, 0]] * 4, [[0.3, 0, 0]] * 4])
    pressure = np.array([[1.0, 2, 3, 4], [5, 6, 7, 8]])
    flow = Dataset.from_flow(points, velocity, [[0, 1, 2, 3]], times=[0, 2], fields={"pressure": pressure})
    assert_array_equal(flow.times, [0, 2])
    assert_allclose(flow.field("velocity"), velocity, rtol=1e-14)
    assert_array_equal(flow.field("pressure"), pressure)
    assert_allclose(tetrascope.trace(flow, seeds=[[0.1, 0.1, 0.1]], duration=2).points, [[0.5, 0.1, 0.1]], atol=1e-5)
    with pytest.raises(ValueError, match="`velocity` has the shape"):
        Dataset.from_flow(points, velocity, [[0, 1, 2, 3]])
    with pytest.raises(ValueError, match="rise"):
        Dataset.from_flow(points, velocity, [[0, 1, 2, 3]], times=[2, 0])


def test_a_field_is_nan_in_the_frames_that_lack_it(grid, tmp_path):
    velocity = grid.astype(np.float32)
    for number in range(2):
        Dataset.from_flow(grid, velocity, fields={f"own{'ab'[number]}": grid[..., 0]}).save(
            tmp_path / f"u_{number}.vtu"
        )
    flow = tetrascope.open(sorted(tmp_path.iterdir()), frame_interval=1)
    assert flow.field("velocity").dtype == np.float32
    assert np.isnan(flow.field("owna")).all(axis=1).tolist() == [False, True]


def test_a_flat_grid_is_a_flow(grid):
    points = grid[:, :, 0, :2]
    flow = Dataset.from_flow(points, points[..., ::-1] * [-1, 1])
    ends = tetrascope.trace(flow, seeds=[[0.5, 0, 0]], duration=np.pi / 2, step=0.01).points
    assert_allclose(ends, [[0, 0.5, 0]], atol=1e-4)


def test_splats_come_back_within_their_precision(random):
    points = random.uniform(-1, 1, (30, 3))
    scales = random.uniform(0.01, 1, (30, 3))
    rotations = np.tile([0.5, 0.5, -0.5, 0.5], (30, 1))
    opacities = random.random(30)
    harmonics = random.uniform(-1, 1, (30, 4, 3))
    splats = Dataset.from_splats(points, scales, rotations, opacities, harmonics=harmonics)
    assert_allclose(splats.points, points, atol=1e-6)
    assert_allclose(splats.field("scales"), scales, rtol=1e-3)
    assert_allclose(splats.field("rotations"), rotations, atol=1e-4)
    assert_allclose(splats.field("opacities"), opacities, atol=1e-6)
    assert_allclose(splats.field("harmonics"), harmonics, atol=1e-3)
    with pytest.raises(ValueError, match="not logarithms"):
        Dataset.from_splats(points, np.log(scales), rotations, opacities, harmonics=harmonics)
