import inspect
import re
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tetrascope
import write_stub
from tetrascope import Dataset


def test_a_sphere_is_reconstructed_and_measured(sphere):
    mesh = tetrascope.reconstruct(sphere, depth=5)
    assert mesh.stats["triangles"] == len(mesh.triangles)
    assert_allclose(np.linalg.norm(mesh.points, axis=1), 2, atol=0.05)
    facts = tetrascope.info(tetrascope.simplify(mesh, triangles=2000))
    assert facts["watertight"]
    assert facts["volume"] == pytest.approx(32 / 3 * np.pi, rel=0.03)
    distances = tetrascope.distance([[0, 0, 0], [3, 0, 0]], mesh, signed=True).field("distance")
    assert_allclose(distances, [-2, 1], atol=0.05)
    circle = tetrascope.section(mesh, plane=((0, 0, 0), (0, 0, 1)))
    assert_array_equal(circle.line_starts, [0, len(circle)])
    assert circle.stats["length"] == pytest.approx(4 * np.pi, rel=0.02)


def test_ftle_has_the_lattice_s_shape_and_the_saddle_s_value(saddle, tmp_path):
    result = tetrascope.ftle(saddle, grid=(4, 5, 6), box=[-0.3] * 3 + [0.3] * 3, duration=1)
    assert_allclose(result.field("ftle"), np.full((4, 5, 6), 0.5), atol=1e-3)
    assert_allclose(result.field("end"), result.points * np.exp([0.5, -0.5, 0]), atol=1e-4)
    result.save(tmp_path / "ftle.npy")
    assert_array_equal(np.load(tmp_path / "ftle.npy"), result.field("ftle"))


def test_particles_have_the_columns_of_their_table(saddle, tmp_path):
    seeds = np.array([[0.1, 0.2, 0], [0.9, 0.2, 0], [5, 0, 0]])
    particles = tetrascope.trace(saddle, seeds=seeds, duration=1, exits=True, output=tmp_path / "ends.csv")
    table = np.genfromtxt(tmp_path / "ends.csv", delimiter=",", names=True, usecols=range(8))
    assert_array_equal(particles.field("status"), [0, 1, 2])
    assert_array_equal(particles.field("patch") >= 0, [False, True, False])
    assert_array_equal(particles.field("t_end"), table["t_end"])
    assert_array_equal(particles.points[:, 0], table["x1"])
    assert_allclose(particles.field("seed"), seeds)
    assert tetrascope.trace(saddle, seeds=seeds[:1], duration=1, lines=True).kind == "lines"


def test_a_flow_is_sampled(saddle):
    values = tetrascope.sample(saddle, seeds=[[0.1, 0.2, 0.3]], derive=["divergence", "q"])
    assert_allclose([values.field(name)[0] for name in ["height", "divergence", "q"]], [0.3, 0, -0.25], atol=1e-5)


def test_splats_are_cut_and_saved(splats, tmp_path):
    tree = tetrascope.lod_build(splats)
    assert tree.stats["leaves"] == len(tree.points) == 500
    assert len(tetrascope.lod_cut(tree, depth=2)) < 400
    tetrascope.simplify(splats, splats=100).save(tmp_path / "light.ply")
    assert len(tetrascope.open(tmp_path / "light.ply")) <= 100


def test_inputs_are_data_files_arrays_or_lists_of_them(sphere, tmp_path):
    sphere.save(tmp_path / "-sphere.ply")
    assert len(tetrascope.merge(sphere, tmp_path / "-sphere.ply")) == 8000
    assert len(tetrascope.merge([sphere, sphere, sphere])) == 12000
    assert_array_equal(tetrascope.neighbors([[0, 0, 0], [1, 0, 0], [3, 0, 0]], k=1), [[1], [0], [1]])


def test_options_are_python_values(sphere):
    marked = Dataset.from_arrays(sphere.points, fields={"a=b, c": np.arange(4000)})
    assert len(tetrascope.filter(marked, where=("a=b, c", 10, np.int64(19)))) == 10
    moved = tetrascope.transform(sphere, translate=np.array([-1, 0, 0]), scale=np.float32(2))
    assert_allclose(moved.points, 2 * sphere.points - [1, 0, 0], atol=1e-5)
    assert_allclose(tetrascope.smooth(sphere, lambda_=0, mu=0).points, sphere.points, atol=1e-6)
    assert_allclose(tetrascope.apply(sphere, operation={"flip_normals": {}}).normals, -sphere.normals, atol=1e-6)


def test_faults_are_python_s_exceptions(sphere, saddle, tmp_path):
    with pytest.raises(FileNotFoundError):
        tetrascope.open(tmp_path / "none.ply")
    with pytest.raises(TypeError, match="deepness"):
        tetrascope.reconstruct(sphere, deepness=5)
    with pytest.raises(ValueError, match="'depth' cannot be used with 'cell_size'"):
        tetrascope.reconstruct(sphere, depth=5, cell_size=1)
    with pytest.raises(ValueError, match="give the seeds by seeds, grid"):
        tetrascope.ftle(saddle)
    with pytest.raises(tetrascope.Error, match="only when a file is opened"):
        tetrascope.info(saddle, velocity_scale=2)
    (tmp_path / "bad.ply").write_text("no")
    with pytest.raises(tetrascope.Error, match="bad.ply"):
        tetrascope.open(tmp_path / "bad.ply")


def test_warnings_point_at_the_caller(recwarn, tmp_path):
    cloud = Dataset.from_arrays([[0, 0, 0], [np.nan, 0, 0]], fields={"own": [1, 2]})
    cloud.save(tmp_path / "cloud.obj")
    tetrascope.convert(cloud, output=tmp_path / "cloud.obj")
    assert [(warning.category, warning.filename) for warning in recwarn] == [(tetrascope.DataWarning, __file__)] * 3


def test_other_threads_run_meanwhile_and_ctrl_c_cancels(grid):
    rotation = Dataset.from_flow(grid, grid[..., [1, 0, 2]] * [-1, 1, 0])
    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL, and the run would take hours.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        tetrascope.trace(rotation, sphere=(0, 0, 0, 0.5), count=100_000, duration=10_000, step=0.01)
    assert tetrascope.trace(rotation, sphere=(0, 0, 0, 0.5), count=10, duration=1).stats["inside"] == 10


def test_functions_show_their_options():
    assert inspect.signature(tetrascope.reconstruct).parameters["depth"].default == 8
    assert "How hard the surface is pulled" in tetrascope.reconstruct.__doc__


def test_the_command_of_every_operation_is_a_function():
    sources = (Path(__file__).parents[2] / "scene" / "operations").glob("*.rs")
    names = {name for source in sources for name in re.findall(r'Some\(\("([a-z ]+)", ', source.read_text())}
    assert len(names) > 15
    assert {name.replace(" ", "_") for name in names} <= set(tetrascope.__all__)


def test_the_stub_is_current():
    assert write_stub.STUB.read_text() == write_stub.stub(), "run write_stub.py"
