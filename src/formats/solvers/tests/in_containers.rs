//! The formats that lie in HDF5 or NetCDF.

use super::containers::Values::{Letters, Numbers};
use super::containers::{Node, Variable, hdf5, netcdf};
use super::*;

fn over_time(axis: usize) -> Vec<f64> {
    TIMES.map(|time| along(&velocities(time), axis)).concat()
}

#[test]
fn exodus_has_blocks_side_sets_and_components() {
    let sizes = [
        ("num_dim", 3),
        ("num_nodes", 12),
        ("time_step", 2),
        ("num_el_blk", 1),
        ("num_el_in_blk1", 2),
        ("num_nod_per_el1", 8),
        ("num_nod_var", 3),
        ("len_name", 4),
        ("num_side_sets", 1),
        ("num_side_ss1", 1),
    ];
    let variables: Vec<Variable> = vec![
        ("time_whole", &["time_step"], &[], Numbers(TIMES.to_vec())),
        ("coord", &["num_dim", "num_nodes"], &[], Numbers(by_axis(&points()))),
        (
            "connect1",
            &["num_el_in_blk1", "num_nod_per_el1"],
            &[("elem_type", "HEX8")],
            Numbers(counted_from(1, HEXAHEDRA.as_flattened())),
        ),
        ("ss_prop1", &["num_side_sets"], &[], Numbers(vec![7.0])),
        ("elem_ss1", &["num_side_ss1"], &[], Numbers(vec![1.0])),
        ("side_ss1", &["num_side_ss1"], &[], Numbers(vec![4.0])),
        ("name_nod_var", &["num_nod_var", "len_name"], &[], Letters("VX\0\0VY\0\0VZ\0\0")),
        ("vals_nod_var1", &["time_step", "num_nodes"], &[], Numbers(over_time(0))),
        ("vals_nod_var2", &["time_step", "num_nodes"], &[], Numbers(over_time(1))),
        ("vals_nod_var3", &["time_step", "num_nodes"], &[], Numbers(over_time(2))),
    ];
    let files = vec![file("a.exo", netcdf(&sizes, &variables))];
    let found = flow(&files);
    assert_is_the_flow(&found);
    assert_eq!(patches(&found), [("side set 7", PatchKind::Open, 1.0)]);
    assert!(refusal_when_cut(&files, "a.exo").contains("cut short"));
}

#[test]
fn netcdf_has_axes_of_their_own() {
    const ALL: &[&str] = &["time", "z", "y", "x"];
    let variables: Vec<Variable> = vec![
        ("time", &["time"], &[("units", "minutes since 2020-01-01")], Numbers(vec![0.0, 2.0 / 60.0])),
        ("x", &["x"], &[("units", "m")], Numbers(vec![0.0, 1.0, 2.0])),
        ("y", &["y"], &[], Numbers(vec![0.0, 1.0])),
        ("z", &["z"], &[("units", "m"), ("positive", "down")], Numbers(vec![0.0, -1.0])),
        ("u", ALL, &[("units", "cm s-1")], Numbers(over_time(0).iter().map(|speed| 100.0 * speed).collect())),
        ("v", ALL, &[], Numbers(over_time(1))),
        ("w", ALL, &[], Numbers(over_time(2))),
    ];
    assert_is_the_flow(&flow(&vec![file("a.nc", netcdf(&[("time", 2), ("z", 2), ("y", 2), ("x", 3)], &variables))]));
}

#[test]
fn a_current_on_the_globe_is_in_degrees_and_land_is_a_hole() {
    let mut east = vec![1.0; 6];
    east[2] = f64::NAN;
    let variables: Vec<Variable> = vec![
        ("lon", &["lon"], &[("units", "degrees_east")], Numbers(vec![0.0, 1.0, 2.0])),
        ("lat", &["lat"], &[("units", "degrees_north")], Numbers(vec![60.0, 0.0])),
        ("a", &["lat", "lon"], &[("standard_name", "eastward_wind")], Numbers(east)),
        ("b", &["lat", "lon"], &[("standard_name", "northward_wind")], Numbers(vec![0.0; 6])),
    ];
    let (found, warnings) =
        open(&vec![file("a.nc", netcdf(&[("lat", 2), ("lon", 3)], &variables))], &ReadOptions::default()).unwrap();
    assert!((f64::from(found.top_speed()) / (2.0 / 6371e3f64).to_degrees() - 1.0).abs() < 1e-6);
    assert!(warnings[0].contains("1 cells are holes") && found.planar_mesh.unwrap().mesh.triangles().len() == 2);
}

fn cgns_node(label: &'static str, data: Vec<f64>, mut children: Vec<(&str, Node)>) -> Node {
    children.push((" data", Node::list(data)));
    Node::group(&[("label", label)], children)
}

fn cgns_arrays(label: &'static str, names: [&str; 3], vectors: &[DVec3]) -> Node {
    let array = |axis: usize| (names[axis], cgns_node("DataArray_t", along(vectors, axis), Vec::new()));
    Node::group(&[("label", label)], (0..3).map(array).collect())
}

#[test]
fn cgns_has_mixed_sections_and_pointers_to_its_solutions() {
    let array = |values: Vec<f64>| cgns_node("DataArray_t", values, Vec::new());
    let text = |text: &str| array(text.bytes().map(f64::from).collect());
    let section = |kind: f64, range: [f64; 2], stream: Vec<f64>| {
        cgns_node(
            "Elements_t",
            vec![kind, 0.0],
            vec![("ElementRange", array(range.to_vec())), ("ElementConnectivity", array(stream))],
        )
    };
    let mixed = HEXAHEDRA.map(|cell| [vec![17.0], counted_from(1, &cell)].concat()).concat();
    let solution =
        |time: f64| cgns_arrays("FlowSolution_t", ["VelocityX", "VelocityY", "VelocityZ"], &velocities(time));

    let zone = |kind: &str, sizes: Vec<f64>| {
        cgns_node(
            "Zone_t",
            sizes,
            vec![
                ("ZoneType", text(kind)),
                (
                    "GridCoordinates",
                    cgns_arrays("GridCoordinates_t", ["CoordinateX", "CoordinateY", "CoordinateZ"], &points()),
                ),
                ("Cells", section(20.0, [1.0, 2.0], mixed.clone())),
                ("Inlet", section(7.0, [3.0, 3.0], counted_from(1, &INLET))),
                ("End", solution(2.0)),
                ("Start", solution(0.0)),
                (
                    "Steps",
                    Node::group(
                        &[("label", "ZoneIterativeData_t")],
                        vec![("FlowSolutionPointers", text(&format!("{:32}{:32}", "Start", "End")))],
                    ),
                ),
            ],
        )
    };
    let files = |zone: Node| {
        let times = cgns_node("BaseIterativeData_t", vec![2.0], vec![("TimeValues", array(TIMES.to_vec()))]);
        let base = cgns_node("CGNSBase_t", vec![3.0, 3.0], vec![("Fluid", zone), ("Times", times)]);
        vec![file("a.cgns", hdf5(&Node::group(&[], vec![("Base", base)])))]
    };
    assert_is_the_flow(&flow(&files(zone("Structured", vec![3.0, 2.0, 2.0, 2.0, 1.0, 1.0, 0.0, 0.0, 0.0]))));
    let unstructured = files(zone("Unstructured", vec![12.0, 2.0, 0.0]));
    let found = flow(&unstructured);
    assert_is_the_flow(&found);
    assert_eq!(patches(&found), [("Inlet", PatchKind::Open, 1.0)]);
    assert!(refusal_when_cut(&unstructured, "a.cgns").contains("cut short"));
}

#[test]
fn vtkhdf_has_parts_and_steps_that_share_one_mesh() {
    let of_parts =
        |all: &[DVec3]| by_point(&HEXAHEDRA.as_flattened().iter().map(|&corner| all[corner]).collect::<Vec<_>>());
    let steps = Node::group(
        &[],
        vec![
            ("Values", Node::list(TIMES.to_vec())),
            ("NumberOfParts", Node::list(vec![2.0; 2])),
            ("PointDataOffsets", Node::group(&[], vec![("U", Node::list(vec![0.0, 16.0]))])),
        ],
    );
    let velocity = Node::Numbers(vec![32, 3], TIMES.map(|time| of_parts(&velocities(time))).concat());
    let grid = Node::group(
        &[("Type", "UnstructuredGrid")],
        vec![
            ("NumberOfPoints", Node::list(vec![8.0; 2])),
            ("NumberOfCells", Node::list(vec![1.0; 2])),
            ("NumberOfConnectivityIds", Node::list(vec![8.0; 2])),
            ("Points", Node::Numbers(vec![16, 3], of_parts(&points()))),
            ("Types", Node::list(vec![12.0; 2])),
            ("Offsets", Node::list(vec![0.0, 8.0, 0.0, 8.0])),
            ("Connectivity", Node::list((0..16).map(|n| f64::from(n % 8)).collect())),
            ("PointData", Node::group(&[], vec![("U", velocity)])),
            ("Steps", steps),
        ],
    );
    assert_is_the_flow(&flow(&vec![file("a.vtkhdf", hdf5(&Node::group(&[], vec![("VTKHDF", grid)])))]));
}

#[test]
fn xdmf_includes_its_mesh_and_has_a_series_for_each_quantity() {
    let mixed = HEXAHEDRA.map(|cell| [vec![9.0], counted_from(0, &cell)].concat()).concat();
    let mesh = format!(
        "<Grid Name='mesh'><Topology TopologyType='Mixed'><DataItem>{}</DataItem></Topology>\
         <Geometry GeometryType='XYZ'><DataItem Format='HDF'>a.h5:/xyz</DataItem></Geometry></Grid>",
        words(&mixed)
    );
    let series = |attribute: &dyn Fn(usize) -> String| {
        let include =
            "<xi:include xpointer='xpointer(//Grid[@Name=\"mesh\"][1]/*[self::Topology or self::Geometry])'/>";
        let grid = |step: usize| format!("<Grid>{include}<Time Value='{}'/>{}</Grid>", TIMES[step], attribute(step));
        format!("<Grid GridType='Collection' CollectionType='Temporal'>{}{}</Grid>", grid(0), grid(1))
    };
    let velocity = series(&|step| {
        format!(
            "<Attribute Name='u' AttributeType='Vector'><DataItem ItemType='HyperSlab'><DataItem>{step} 0 0 1 1 1 1 12 3</DataItem>\
             <DataItem Format='HDF'>a.h5:/u</DataItem></DataItem></Attribute>"
        )
    });
    let pressure = series(&|_| "<Attribute Name='p' Center='Cell'><DataItem>4 5</DataItem></Attribute>".into());
    let text =
        format!("<Xdmf xmlns:xi='http://www.w3.org/2001/XInclude'><Domain>{mesh}{velocity}{pressure}</Domain></Xdmf>");
    let data = Node::group(
        &[],
        vec![
            ("xyz", Node::Numbers(vec![12, 3], by_point(&points()))),
            ("u", Node::Numbers(vec![2, 12, 3], TIMES.map(|time| by_point(&velocities(time))).concat())),
        ],
    );
    let files = vec![file("a.xdmf", text), file("a.h5", hdf5(&data))];
    let found = flow(&files);
    assert_is_the_flow(&found);
    assert_eq!(found.solver_field_names(), ["p"]);
    assert!(refusal_when_cut(&files, "a.h5").contains("cut short"));
}

#[test]
fn a_fenics_checkpoint_has_its_edges_in_its_own_order() {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    let middles = [[2, 3], [1, 3], [1, 2], [0, 3], [0, 2], [0, 1]].map(|[a, b]| corners[a].midpoint(corners[b]));
    let field = |point: DVec3| point * point + point.y;
    let values: Vec<DVec3> = corners.into_iter().chain(middles).map(field).collect();
    let text = format!(
        "<Xdmf><Domain><Grid><Topology TopologyType='Tetrahedron'><DataItem>0 1 2 3</DataItem></Topology>\
         <Geometry><DataItem>{}</DataItem></Geometry><Attribute Name='u' Center='Other' ElementDegree='2'>\
         <DataItem>{}</DataItem><DataItem>{}</DataItem></Attribute></Grid></Domain></Xdmf>",
        words(&by_point(&corners)),
        words(&(0..30).map(|n| f64::from(n % 10 * 3 + n / 10)).collect::<Vec<_>>()),
        words(&by_point(&values)),
    );
    let found = flow(&vec![file("checkpoint.xdmf", text)]);
    assert!(found.quadratic_cells.is_some() && found.points.len() == 10);
    for (point, velocity) in found.points.host().unwrap().iter().zip(found.frames.held()[0].velocities.host().unwrap())
    {
        assert_eq!(velocity.as_dvec3(), field(found.origin + point));
    }
}
