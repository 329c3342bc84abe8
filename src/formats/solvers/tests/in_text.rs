//! The formats whose parsers are our own.

use super::*;

fn foam_file(class: &str, is_binary: bool, body: &[&[u8]]) -> Vec<u8> {
    let format = if is_binary { "binary" } else { "ascii" };
    [format!("/* a title */\nFoamFile {{ format {format}; class {class}; }} // more\n").as_bytes(), &body.concat()]
        .concat()
}

fn foam_list(values: &[f64], width: usize, is_binary: bool) -> Vec<u8> {
    let rows: Vec<u8> = match (is_binary, width) {
        (true, 1) => values.iter().flat_map(|&value| (value as i32).to_le_bytes()).collect(),
        (true, _) => bytemuck::cast_slice(values).to_vec(),
        (false, 1) => words(values).into(),
        (false, _) => values.chunks(width).map(|row| format!("({})\n", words(row))).collect::<String>().into(),
    };
    [format!("{}\n(", values.len() / width).as_bytes(), &rows, b")\n"].concat()
}

/// The ends have these settings; the floor and the roof are walls, and the other two sides are empty.
fn foam_case(is_binary: bool, ends: [&str; 2]) -> Files {
    let faces: [[usize; 4]; 11] = [
        [1, 4, 10, 7],
        INLET,
        [2, 5, 11, 8],
        [0, 1, 7, 6],
        [1, 2, 8, 7],
        [3, 4, 10, 9],
        [4, 5, 11, 10],
        [0, 1, 4, 3],
        [1, 2, 5, 4],
        [6, 7, 10, 9],
        [7, 8, 11, 10],
    ];
    let list = |values: &[f64], width: usize| foam_list(values, width, is_binary);
    let mesh = |name: &str, class: &str, body: &[&[u8]]| {
        file(&format!("constant/polyMesh/{name}"), foam_file(class, is_binary, body))
    };
    let boundary = format!(
        "4 (inlet {{ {} nFaces 1; startFace 1; }} outlet {{ {} nFaces 1; startFace 2; }} \
         walls {{ type wall; inGroups List<word> 1(wall); nFaces 4; startFace 3; }} sides {{ type empty; nFaces 4; startFace 7; }})",
        ends[0], ends[1]
    );
    let conditions: &[u8] = b"; boundaryField { #includeEtc \"caseDicts/setConstraintTypes\"\n \
        \"in.*\" { type fixedValue; value $inflow; } outlet { type zeroGradient; } wall { type slip; } }\n";
    let later = list(&[2.0, 0.0, 0.0, 4.0, 0.0, 0.0], 3);
    let faces = faces.map(|face| list(&counted_from(0, &face), 1)).concat();
    vec![
        file("a.foam", ""),
        mesh("points", "vectorField", &[&list(&by_point(&points()), 3)]),
        mesh("faces", "faceList", &[b"11(", &faces, b")\n"]),
        mesh("owner", "labelList", &[&list(&[0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0], 1)]),
        mesh("neighbour", "labelList", &[b"1{1}\n"]),
        mesh("boundary", "polyBoundaryMesh", &[boundary.as_bytes()]),
        file(
            "0/U",
            foam_file("volVectorField", is_binary, &[b"#include \"../start\"\ninternalField $inflow", conditions]),
        ),
        file("start", "inflow uniform (1 0 0);\n"),
        file(
            "2/U",
            foam_file(
                "volVectorField",
                is_binary,
                &[b"inflow uniform (1 0 0); internalField nonuniform List<vector> ", &later, conditions],
            ),
        ),
    ]
}

#[test]
fn openfoam_gives_patches_their_kinds_and_values() {
    for is_binary in [true, false] {
        let files = foam_case(is_binary, ["type patch;"; 2]);
        let found = flow(&files);
        let expected = [
            ("inlet", PatchKind::Open, 1.0),
            ("outlet", PatchKind::Open, 1.0),
            ("walls", PatchKind::Slip, 4.0),
            ("sides", PatchKind::Slip, 4.0),
        ];
        assert_eq!(patches(&found), expected);
        let last = found.frames.held()[1].clone();
        for (point, velocity) in found.points.host().unwrap().iter().zip(last.velocities.host().unwrap()) {
            assert_eq!(*velocity, glam::Vec3::X * [1.0, 3.0, 4.0][(found.origin + point).x as usize]);
        }
        assert_eq!(last.flow_rates[..2], [Some(-1.0), Some(4.0)]);
        for name in ["2/U", "constant/polyMesh/faces"] {
            assert!(refusal_when_cut(&files, name).contains("cut short"));
        }
    }
}

#[test]
fn openfoams_cyclic_patches_find_their_shift_and_later_processors_win() {
    let mut files = foam_case(false, ["type cyclic; neighbourPatch outlet;", "type cyclic; neighbourPatch inlet;"]);
    let (found, _) = open(&files, &ReadOptions::default()).unwrap();
    assert!(
        found.patches[0].shift.abs_diff_eq(2.0 * DVec3::X, 1e-12) && found.patches[1].shift == -found.patches[0].shift
    );
    for (name, bytes) in files.clone().into_iter().skip(1) {
        files.push((format!("processor0/{}", name.replace("2/U", "5/U")), bytes));
    }
    assert_eq!(open(&files, &ReadOptions::default()).unwrap().0.frames.times(), [0.0, 5.0]);
}

enum Record {
    Line(&'static str),
    Whole(Vec<f64>),
    Floats(Vec<f64>),
}

fn ensight_file(records: Vec<Record>, is_binary: bool) -> Vec<u8> {
    let bytes = |record: Record| -> Vec<u8> {
        match (record, is_binary) {
            (Record::Line(line), true) => format!("{line:\0<80}").into(),
            (Record::Line(line), false) => format!("{line}\r\n").into(),
            (Record::Whole(values), true) => values.iter().flat_map(|&value| (value as i32).to_be_bytes()).collect(),
            (Record::Floats(values), true) => values.iter().flat_map(|&value| (value as f32).to_be_bytes()).collect(),
            (Record::Whole(values) | Record::Floats(values), false) => format!("{}\r\n", words(&values)).into(),
        }
    };
    records.into_iter().flat_map(bytes).collect()
}

#[test]
fn ensight_has_parts_and_a_file_for_each_time() {
    use Record::{Floats, Line, Whole};
    let case = "FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: a.geo\nVARIABLE\nvector per node: 1 Velocity a.u**\n\
                TIME\ntime set: 1\nnumber of steps: 2\nfilename start number: 3\nfilename increment: 7\ntime values: 0\n2\n";
    for is_binary in [true, false] {
        let mut geometry = if is_binary { vec![Line("C Binary")] } else { Vec::new() };
        geometry.extend([Line("a title"), Line(""), Line("node id off"), Line("element id given")]);
        for (number, name, kind, corners) in
            [(1.0, "fluid", "hexa8", HEXAHEDRA.as_flattened()), (2.0, "inlet", "quad4", &INLET[..])]
        {
            let count = corners.len().div_ceil(8);
            geometry.extend([
                Line("part"),
                Whole(vec![number]),
                Line(name),
                Line("coordinates"),
                Whole(vec![12.0]),
                Floats(by_axis(&points())),
            ]);
            geometry.extend([
                Line(kind),
                Whole(vec![count as f64]),
                Whole(vec![9.0; count]),
                Whole(counted_from(1, corners)),
            ]);
        }
        let frame = |time: f64| {
            vec![
                Line("velocity"),
                Line("part"),
                Whole(vec![1.0]),
                Line("coordinates"),
                Floats(by_axis(&velocities(time))),
            ]
        };
        let files = vec![
            file("a.case", case),
            file("a.geo", ensight_file(geometry, is_binary)),
            file("a.u03", ensight_file(frame(0.0), is_binary)),
            file("a.u10", ensight_file(frame(2.0), is_binary)),
        ];
        let found = flow(&files);
        assert_is_the_flow(&found);
        assert_eq!(patches(&found), [("inlet", PatchKind::Open, 1.0)]);
        assert!(refusal_when_cut(&files, "a.u10").contains("cut short"));
    }
}

#[test]
fn tecplot_shares_variables_and_cells_between_zones_in_any_letter_case() {
    let text = format!(
        "TITLE = \"two bricks\"\nVARIABLES = \"X [m]\", Y, Z\n\"X Velocity\" \"Y Velocity\" \"Z Velocity\"\n# a comment\n\
         ZONE N=12, E=2, ZONETYPE=FEBRICK, DATAPACKING=BLOCK, SOLUTIONTIME=0\n{}\n{}\n{}\n\
         ZONE N=12, E=2, ET=BRICK, F=FEPOINT, SOLUTIONTIME=2\nVARSHARELIST=([1-2,3]=1), CONNECTIVITYSHAREZONE=1\n{}\n",
        words(&by_axis(&points())),
        words(&by_axis(&velocities(0.0))).replace("0 0 0 0", "4*0"),
        words(&counted_from(1, HEXAHEDRA.as_flattened())),
        words(&by_point(&velocities(2.0))),
    );
    for variant in [
        text.to_lowercase(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}\n\n"),
        text.clone(),
    ] {
        assert_is_the_flow(&flow(&vec![file("a.dat", variant)]));
    }
    assert!(refusal_when_cut(&vec![file("a.dat", text.repeat(2))], "a.dat").contains("a.dat"));
}

#[test]
fn piv_vectors_get_the_units_of_their_places_and_rejected_ones_are_holes() {
    let text = "TITLE=\"a\" VARIABLES=\"X mm\", \"Y mm\", \"U m/s\", \"V m/s\", \"CHC\", DATASETAUXDATA Application=\"PIV\" \
                ZONE I=3, J=2, F=POINT\n0,0,1,0,1\n1,0,1,0,1\n2,0,9,9,-1\n0,1,1,0,1\n1,1,1,0,1\n2,1,1,0,1\n";
    let found = flow(&vec![file("a.vec", text)]);
    assert_eq!((found.top_speed(), found.planar_mesh.unwrap().mesh.triangles().len()), (1000.0, 2));
}

fn vtu(cells: &[&[usize]], kind: u8, time: f64) -> String {
    let array = |name: &str, width: usize, values: &[f64]| {
        format!("<DataArray type='Float64' Name='{name}' NumberOfComponents='{width}'>{}</DataArray>", words(values))
    };
    let ends: Vec<f64> = (1..=cells.len()).map(|count| (count * cells[0].len()) as f64).collect();
    format!(
        "<VTKFile><UnstructuredGrid><Piece NumberOfPoints='12' NumberOfCells='{}'><PointData>{}</PointData><Points>{}</Points>\
         <Cells>{}{}{}</Cells></Piece></UnstructuredGrid></VTKFile>",
        cells.len(),
        array("U", 3, &by_point(&velocities(time))),
        array("Points", 3, &by_point(&points())),
        array("connectivity", 1, &counted_from(0, &cells.concat())),
        array("offsets", 1, &ends),
        array("types", 1, &vec![kind.into(); cells.len()]),
    )
}

#[test]
fn multiblock_has_nested_and_empty_blocks_and_a_restart_replaces_a_time() {
    let list =
        r#"{"files": [{"name": "0.vtm", "time": 0}, {"name": "gone.vtm", "time": 2}, {"name": "2.vtm", "time": 2}]}"#;
    let mut files = vec![file("a.vtm.series", list)];
    for time in TIMES {
        let blocks = format!(
            "<VTKFile><vtkMultiBlockDataSet><DataSet file='{time}/west.vtu'/><Block name='more'><DataSet file='{time}/east.vtu'/>\
             <DataSet name='empty'/><DataSet name='inlet' file='{time}/inlet.vtu'/></Block></vtkMultiBlockDataSet></VTKFile>"
        );
        files.push(file(&format!("{time}.vtm"), blocks));
        for (name, cell, kind) in [("west", &HEXAHEDRA[0][..], 12), ("east", &HEXAHEDRA[1], 12), ("inlet", &INLET, 9)] {
            files.push(file(&format!("{time}/{name}.vtu"), vtu(&[cell], kind, time)));
        }
    }
    let (found, warnings) = open(&files, &ReadOptions::default()).unwrap();
    assert_is_the_flow(&found);
    assert!(patches(&found) == [("inlet", PatchKind::Open, 1.0)] && warnings[0].contains("restart"));
    files[0].1 = list.replace("2.vtm", "0.vtm").replace("gone", "2").into();
    files[1].1 = "<VTKFile><vtkMultiBlockDataSet><DataSet file='0.vtm'/></vtkMultiBlockDataSet></VTKFile>".into();
    assert!(open(&files, &ReadOptions::default()).err().unwrap().to_string().contains("circle"));
}
