use crate::files::Opener;
use crate::{self as formats, ReadOptions};
use glam::DVec3;
use tetrascope_algorithms::flow::{Boundary, CellLocator, Precision};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, TetFlow, Warnings};
use tetrascope_core::error::Result;

/// Writes the files, and reads those whose names start with `opened`.
fn read(files: &[(&str, impl AsRef<[u8]>)], opened: &str, options: &ReadOptions) -> Result<(Data, Warnings)> {
    let folder = tempfile::tempdir()?;
    let mut warnings = Warnings::new();
    for (name, bytes) in files.iter() {
        std::fs::write(folder.path().join(name), bytes)?;
    }
    let paths = files.iter().filter(|(name, _)| name.starts_with(opened)).map(|(name, _)| folder.path().join(name));
    let paths: Vec<_> = if opened == "." { vec![folder.path().to_owned()] } else { paths.collect() };
    let data = formats::read(&paths, options, &Default::default(), &mut warnings)?;
    for (name, bytes) in files.iter() {
        tetrascope_core::testing::keep_sample(name, bytes.as_ref());
    }
    Ok((data, warnings))
}

fn flow(files: &[(&str, impl AsRef<[u8]>)], opened: &str) -> TetFlow {
    let Data::Flow(flow) = read(files, opened, &ReadOptions::default()).unwrap().0 else {
        panic!("{opened} is a flow")
    };
    flow
}

fn words<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
}

fn times(flow: &TetFlow) -> Vec<f64> {
    flow.frames.times().to_vec()
}

fn boundary_faces(flow: &TetFlow) -> usize {
    let table = CellLocator::build(&Device::cpu(), flow, Precision::F32, &Default::default()).unwrap();
    Boundary::of(&Device::cpu(), flow, &table).unwrap().mesh.triangles().len()
}

fn array(name: &str, width: usize, values: String) -> String {
    format!("<DataArray type='Float64' Name='{name}' NumberOfComponents='{width}' format='ascii'>{values}</DataArray>")
}

/// Each cell is its type and its corners. `data` has the elements for point and cell data.
fn vtu(points: &[[i32; 3]], cells: &[(u8, Vec<usize>)], data: &str) -> String {
    let ends = (1..=cells.len()).map(|count| cells[..count].iter().map(|cell| cell.1.len()).sum::<usize>());
    let lists = [
        array("connectivity", 1, words(cells.iter().flat_map(|cell| &cell.1))),
        array("offsets", 1, words(ends)),
        array("types", 1, words(cells.iter().map(|cell| cell.0))),
    ];
    format!(
        "<VTKFile type='UnstructuredGrid'><UnstructuredGrid><Piece NumberOfPoints='{}' NumberOfCells='{}'>{data}\
         <Points>{}</Points><Cells>{}</Cells></Piece></UnstructuredGrid></VTKFile>",
        points.len(),
        cells.len(),
        array("Points", 3, words(points.as_flattened())),
        lists.concat()
    )
}

const CORNER: [[i32; 3]; 4] = [[0, 0, 0], [6, 0, 0], [0, 6, 0], [0, 0, 6]];

/// One tet, with a uniform vector along x for each name.
fn tet_with(vectors: &[(&str, i32)]) -> String {
    let arrays: String = vectors.iter().map(|(name, speed)| array(name, 3, words([*speed, 0, 0].repeat(4)))).collect();
    vtu(&CORNER, &[(10, vec![0, 1, 2, 3])], &format!("<PointData>{arrays}</PointData>"))
}

#[test]
fn mixed_cells_split_without_cracks_however_their_points_are_numbered() {
    // A row of cubes: a hexahedron, a voxel, two wedges, and three pyramids that meet at a far corner.
    let coords: Vec<[i32; 3]> = (0..20).map(|n| [n / 4, n % 2, n / 2 % 2]).collect();
    let cells = [
        (12, vec![0, 1, 3, 2, 4, 5, 7, 6]),
        (11, vec![4, 5, 6, 7, 8, 9, 10, 11]),
        (13, vec![8, 9, 13, 10, 11, 15]),
        (13, vec![8, 13, 12, 10, 15, 14]),
        (14, vec![12, 13, 15, 14, 19]),
        (14, vec![12, 13, 17, 16, 19]),
        (14, vec![12, 14, 18, 16, 19]),
        (3, vec![0, 1]),
    ];
    for seed in 0..20 {
        let mut order: Vec<usize> = (0..20).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        let renumbered = cells.clone().map(|(kind, corners)| {
            (kind, corners.iter().map(|old| order.iter().position(|n| n == old).unwrap()).collect())
        });
        let file = vtu(&order.iter().map(|&old| coords[old]).collect::<Vec<_>>(), &renumbered, "");
        let (Data::Flow(mesh), warnings) = read(&[("a.vtu", file)], "a", &ReadOptions::default()).unwrap() else {
            panic!()
        };
        assert!(
            (mesh.volume().unwrap() - 4.0).abs() < 1e-12
                && boundary_faces(&mesh) == 36
                && warnings[0].contains("Skipped 1 ")
        );
    }
}

#[test]
fn ten_node_tets_split_in_eight_and_polyhedra_around_a_new_point() {
    let points = [&CORNER[..], &[[3, 0, 0], [3, 3, 0], [0, 3, 0], [0, 0, 3], [3, 0, 3], [0, 3, 3]]].concat();
    let curved = flow(&[("a.vtu", vtu(&points, &[(24, (0..10).collect())], ""))], "a");
    assert_eq!((curved.tets.len(), curved.volume().unwrap(), boundary_faces(&curved)), (8, 36.0, 16));
    let faces = array("faces", 1, "4 3 0 1 2 3 0 1 3 3 0 2 3 3 1 2 3".into()) + &array("faceoffsets", 1, "17".into());
    let general =
        flow(&[("a.vtu", vtu(&CORNER, &[(42, vec![0, 1, 2, 3])], "").replace("</Cells>", &(faces + "</Cells>")))], "a");
    assert_eq!((general.tets.len(), general.volume().unwrap(), boundary_faces(&general)), (4, 36.0, 4));
}

#[test]
fn pieces_are_welded_ghosts_dropped_and_cell_velocity_moved_to_points() {
    let data = |speed, ghosts: &str| {
        format!(
            "<CellData>{}{}</CellData>",
            array("U", 3, words([speed, 0, 0].repeat(2))),
            array("vtkGhostType", 1, ghosts.into())
        )
    };
    let points = [&CORNER[..], &[[0, 0, -6]]].concat();
    let cells = [(10, vec![0, 1, 2, 3]), (10, vec![0, 1, 2, 4])];
    let list = "<VTKFile type='PUnstructuredGrid'><PUnstructuredGrid><Piece Source='p0.vtu'/><Piece Source='p1.vtu'/></PUnstructuredGrid></VTKFile>";
    let whole = flow(
        &[
            ("all.pvtu", list.into()),
            ("p0.vtu", vtu(&points, &cells, &data(1, "0 1"))),
            ("p1.vtu", vtu(&points, &cells, &data(3, "1 0"))),
        ],
        "all",
    );
    assert_eq!((whole.points.len(), whole.tets.len(), boundary_faces(&whole)), (5, 2, 6));
    assert!(
        whole.frames.held()[0]
            .velocities
            .host()
            .unwrap()
            .iter()
            .map(|velocity| velocity.x)
            .eq([2.0, 2.0, 2.0, 1.0, 3.0])
    );
}

pub fn legacy(binary: bool) -> Vec<u8> {
    let numbers = |values: &[i32]| {
        if binary { values.iter().flat_map(|value| value.to_be_bytes()).collect() } else { words(values).into_bytes() }
    };
    let head = format!(
        "# vtk DataFile Version 3.0\n\n{}\nDATASET UNSTRUCTURED_GRID\nPOINTS 4 int\n",
        if binary { "BINARY" } else { "ascii" }
    );
    [
        head.into(),
        numbers(CORNER.as_flattened()),
        "\nCELLS 1 5\n".into(),
        numbers(&[4, 0, 1, 2, 3]),
        "\ncell_types 1\n".into(),
        numbers(&[10]),
        "\nPOINT_DATA 4\nVECTORS blood%20velocity int\n".into(),
        numbers(&[0, 7, 0].repeat(4)),
    ]
    .concat()
}

#[test]
fn legacy_files_read_the_same_as_text_and_binary_with_any_line_end() {
    for bytes in [legacy(false), legacy(true), String::from_utf8(legacy(false)).unwrap().replace('\n', "\r\n").into()] {
        let found = flow(&[("a.VTK", bytes)], "a");
        assert_eq!(
            (found.volume().unwrap(), found.top_speed(), found.velocity_name.unwrap().as_str()),
            (36.0, 7.0, "blood velocity")
        );
    }
}

#[test]
fn times_come_from_lists_names_and_suffixes() {
    let files = [
        ("run_10.vtu", tet_with(&[("Velocity", 2)])),
        ("run_9.vtu", tet_with(&[("Velocity", 1)])),
        ("notes.txt", "unrelated".into()),
    ];
    assert_eq!([times(&flow(&files, "run")), times(&flow(&files, "."))], [[9.0, 10.0]; 2]);
    let series = r#"{"files":[{"name":"run_10.vtu","time":0.5},{"name":"run_9.vtu","time":0.75}]}"#;
    let listed = flow(&[&files[..], &[("a.vtu.series", series.into())]].concat(), "a");
    assert_eq!((times(&listed), listed.frames.held()[0].top_speed), (vec![0.5, 0.75], 2.0));
    let collection = r#"<VTKFile type="Collection"><Collection><DataSet timestep="4" file="run_9.vtu"/>
        <DataSet timestep="1.5" part="0" file="run_10.vtu"/></Collection></VTKFile>"#;
    assert_eq!(times(&flow(&[&files[..], &[("a.pvd", collection.into())]].concat(), "a")), [1.5, 4.0]);
    let again = collection.replace("</Collection>", r#"<DataSet timestep="4.0" file="run_9.vtu"/></Collection>"#);
    let once = flow(&[&files[..], &[("a.pvd", again)]].concat(), "a");
    assert_eq!((times(&once), once.tets.len()), (vec![1.5, 4.0], 1));
    let suffixed =
        [("a.vtu", tet_with(&[("velocity_030", 3), ("velocity_010", 1), ("velocity_020", 2), ("wss_010", 9)]))];
    assert_eq!(times(&flow(&suffixed, "a")), [10.0, 20.0, 30.0]);
    let options = ReadOptions { frames: Some([0, 2, 2]), frame_interval: Some(0.1), ..ReadOptions::default() };
    let Data::Flow(some) = read(&suffixed, "a", &options).unwrap().0 else { panic!() };
    assert_eq!((times(&some), some.frames.held()[1].top_speed), (vec![0.0, 0.1], 3.0));
    let moved = [files[0].clone(), ("run_11.vtu", files[1].1.replace("0 0 6", "0 0 7"))];
    assert!(flow(&moved, "run").motion.is_some());
    let recut = [files[0].clone(), ("run_11.vtu", files[1].1.replace("0 1 2 3", "0 2 1 3"))];
    assert!(read(&recut, "run", &ReadOptions::default()).err().unwrap().to_string().contains("mesh differs"));
}

#[test]
fn an_unclear_velocity_must_be_chosen() {
    let file = [("a.vtu", tet_with(&[("first", 1), ("second", 2)]))];
    assert!(flow(&file, "a").frames.is_empty());
    let choose = |name: &str| read(&file, "a", &ReadOptions { velocity: Some(name.into()), ..ReadOptions::default() });
    assert!(matches!(choose("second").unwrap().0, Data::Flow(flow) if flow.top_speed() == 2.0));
    assert!(choose("third").err().unwrap().to_string().contains("first, second"));
}

#[test]
fn images_become_tets_and_flat_ones_a_slab() {
    let image = |depth: usize| {
        format!(
            "<VTKFile type='ImageData'><ImageData Origin='1 2 3' Spacing='2 1 1'><Piece Extent='0 2 0 1 0 {depth}'><PointData>{}</PointData></Piece></ImageData></VTKFile>",
            array("v", 3, words([1, 0, 1].repeat(6 * (depth + 1))))
        )
    };
    let deep = flow(&[("a.vti", image(1))], "a");
    let flat = flow(&[("a.vti", image(0))], "a");
    assert!((deep.volume().unwrap() - 4.0).abs() < 1e-12 && deep.bounds.high == DVec3::new(5.0, 3.0, 4.0));
    assert_eq!((flat.normal().abs(), flat.top_speed(), flat.bounds.size().z), (DVec3::Z, 1.0, 0.0));
}

#[test]
fn a_job_file_reads_raw_frames_and_gives_its_settings() {
    let job = "# a job\nnumOfFrames = 2\ntimeInterval = 0.5\ntimeStep = 0.01\ndataFilePrefix = \"f\"\ndataFileSuffix = \"bin\"\n\
               dataFileIndices = [3\n 5]\nintegration = \"fe\"\n";
    let points: Vec<f64> = CORNER.as_flattened().iter().map(|&value| value.into()).collect();
    let geometry =
        [bytemuck::cast_slice(&[1, 4, 0, 1, 2, 3, -1, -1, -1, -1]), bytemuck::cast_slice::<_, u8>(&points)].concat();
    let frame = |speed: f64| bytemuck::cast_slice(&[speed, 0.0, 0.0].repeat(4)).to_vec();
    for text in [job.into(), job.replace('\n', "\r\n"), job.to_lowercase()] {
        let found = flow(
            &[
                ("job.conf", text.into()),
                ("geometry.txt", geometry.clone()),
                ("f3.bin", frame(1.0)),
                ("f5.bin", frame(4.0)),
            ],
            "job",
        );
        assert_eq!((times(&found), found.top_speed()), (vec![0.0, 0.5], 4.0));
        assert!(found.job.is_some_and(|job| job.step == Some(0.01) && job.integration == "FE" && job.duration == 0.5));
    }
}

#[test]
fn damaged_files_never_panic() {
    let random = &mut fastrand::Rng::with_seed(4);
    for (name, bytes) in [("a.vtk", legacy(false)), ("a.vtk", legacy(true)), ("a.vtu", tet_with(&[("u", 1)]).into())] {
        for _ in 0..300 {
            let mut damaged = bytes.clone();
            damaged[random.usize(..bytes.len())] = *random.choice(b"0179- \n\xFF").unwrap();
            damaged.truncate(if random.bool() { bytes.len() } else { random.usize(..bytes.len()) });
            assert!(
                read(&[(name, damaged)], "a", &ReadOptions::default())
                    .err()
                    .is_none_or(|error| !error.to_string().contains("is damaged"))
            );
        }
    }
}

#[test]
fn values_on_the_cells_of_a_surface_or_a_cloud_are_kept() -> Result<()> {
    let data = format!("<CellData>{}</CellData>", array("part", 1, words([3, 8])));
    let square = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]];
    let surface = vtu(&square, &[(9, vec![0, 1, 2, 3]), (5, vec![0, 1, 2])], &data);
    let (mesh, _) = read(&[("mesh.vtu", surface)], "mesh", &ReadOptions::default())?;
    assert_eq!(mesh.cell_fields()[0].floats()?.host()?, [3.0, 3.0, 8.0]);
    let vertices = vtu(&square, &[(1, vec![2]), (2, vec![0, 1, 3])], &data);
    let (cloud, _) = read(&[("cloud.vtu", vertices)], "cloud", &ReadOptions::default())?;
    assert_eq!(cloud.fields()[0].floats()?.host()?, [8.0, 8.0, 3.0, 8.0]);
    Ok(())
}

#[test]
fn a_flows_values_on_cells_are_saved_on_cells() -> Result<()> {
    let points = [CORNER.as_slice(), &[[6, 6, 6]]].concat();
    let data = format!("<CellData>{}</CellData>", array("region", 1, words([1, 5])));
    let given = flow(&[("in.vtu", vtu(&points, &[(10, vec![0, 1, 2, 3]), (10, vec![1, 2, 3, 4])], &data))], "in");
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("out.vtu");
    formats::write(&path, &Data::Flow(given), Default::default(), &Default::default(), &mut Vec::new())?;
    let back = flow(&[("out.vtu", std::fs::read(path)?)], "out");
    assert_eq!(back.fields.on_cells[0].floats()?.host()?, [1.0, 5.0]);
    Ok(())
}

#[test]
fn frames_past_the_budget_are_read_again_unless_their_file_has_changed() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |number: i32| folder.path().join(format!("u_{number}.vtu"));
    for number in 0..6 {
        std::fs::write(path(number), tet_with(&[("velocity", number)]))?;
    }
    let open =
        |opener: Opener| match formats::read(&[folder.path().into()], &Default::default(), &opener, &mut Vec::new()) {
            Ok(Data::Flow(flow)) => flow,
            _ => panic!("this is a flow"),
        };
    let whole = open(Opener::default());
    let streamed = open(Opener::default().with_frame_budget(100));
    assert!(whole.frames.held().len() == 6 && streamed.frames.held().len() == 2);
    assert_eq!(whole.checksum()?, streamed.checksum()?);
    let progress = &Default::default();
    for index in 0..6 {
        assert_eq!(streamed.frames.get(index, progress)?.velocities.host()?[0].x, index as f32);
    }
    std::fs::write(path(1), tet_with(&[("velocity", 9)]))?;
    assert!(streamed.frames.get(1, progress).is_err_and(|error| error.to_string().contains("changed")));
    Ok(())
}

#[test]
fn the_fluids_velocity_is_found_among_other_vectors_and_components() {
    let name_of = |file: String| flow(&[("a.vtu", file)], "a").velocity_name;
    assert_eq!(name_of(tet_with(&[("mesh_velocity", 1), ("fluid_velocity", 2)])).unwrap(), "fluid_velocity");
    assert_eq!(name_of(tet_with(&[("mesh_velocity", 1)])), None);
    let (_, warnings) =
        read(&[("a.vtu", tet_with(&[("Momentum", 1), ("Displacement", 1)]))], "a", &ReadOptions::default()).unwrap();
    assert!(warnings[0].contains("Momentum") && warnings[1].contains("--displacement"));

    let scalars = |names: [&str; 3]| {
        let arrays: String = names.iter().zip(1..).map(|(name, value)| array(name, 1, words([value; 4]))).collect();
        [("a.vtu", vtu(&CORNER, &[(10, vec![0, 1, 2, 3])], &format!("<PointData>{arrays}</PointData>")))]
    };
    assert_eq!(flow(&scalars(["U_0", "U_1", "U_2"]), "a").top_speed(), 14f32.sqrt());
    assert!(flow(&scalars(["p_0", "p_1", "p_2"]), "a").frames.is_empty());
    let options = ReadOptions { velocity: Some("c,a".into()), velocity_scale: Some(2.0), ..ReadOptions::default() };
    let Data::Flow(named) = read(&scalars(["a", "b", "c"]), "a", &options).unwrap().0 else { panic!("this is a flow") };
    assert_eq!(named.frames.held()[0].velocities.host().unwrap()[0].to_array(), [6.0, 2.0, 0.0]);
}

#[test]
fn a_folder_gives_the_set_with_a_velocity_and_unused_frames_are_not_read() {
    let mut files: Vec<(&str, String)> =
        ["p_0.vtu", "p_1.vtu", "p_2.vtu", "p_3.vtu"].map(|name| (name, tet_with(&[]))).into();
    files.extend([("u_0.vtu", tet_with(&[("u", 1)])), ("u_1.vtu", tet_with(&[("u", 2)])), ("u_2.vtu", "<VTK".into())]);
    let Data::Flow(found) =
        read(&files, ".", &ReadOptions { frames: Some([0, 1, 1]), ..ReadOptions::default() }).unwrap().0
    else {
        panic!("this is a flow")
    };
    assert_eq!(found.frames.top_speed_by_frame(), [1.0, 2.0]);
}

#[test]
fn cells_with_points_of_their_own_are_joined_and_keep_their_values() {
    let points = [&CORNER[..], &CORNER[..3], &[[0, 0, -6]]].concat();
    let data =
        format!("<PointData>{}</PointData>", array("U", 3, words([[1, 0, 0].repeat(4), [5, 0, 0].repeat(4)].concat())));
    let found = flow(&[("a.vtu", vtu(&points, &[(10, vec![0, 1, 2, 3]), (10, vec![4, 5, 6, 7])], &data))], "a");
    assert_eq!(boundary_faces(&found), 6);
    let frame = &found.frames.held()[0];
    for (tet, speed) in found.tets.host().unwrap().iter().zip([1.0, 5.0]) {
        assert!(tet.iter().all(|&corner| frame.velocities.host().unwrap()[corner as usize].x == speed));
    }
}

#[test]
fn with_velocity_on_cells_the_faces_that_it_runs_along_are_walls() {
    let image = format!(
        "<VTKFile><ImageData><Piece Extent='0 3 0 2 0 1'><CellData>{}</CellData></Piece></ImageData></VTKFile>",
        array("U", 3, words([10, 1, 0].repeat(6)))
    );
    let found = flow(&[("a.vti", image)], "a");
    let patches: Vec<(&str, f64)> = found.patches.iter().map(|patch| (patch.name.as_str(), patch.area)).collect();
    assert_eq!((patches, found.thin_axis), (vec![("wall", 6.0), ("slip", 12.0)], Some(2)));
}

#[test]
fn a_lattice_in_pieces_is_one_lattice() {
    let piece = |first: i32| {
        format!(
            "<Piece Extent='{first} {} 0 1 0 0'><PointData>{}</PointData></Piece>",
            first + 1,
            array("x", 1, words([first, first + 1].repeat(2)))
        )
    };
    let image = format!("<VTKFile><ImageData>{}{}</ImageData></VTKFile>", piece(1), piece(0));
    let (grid, _) = read(&[("a.vti", image)], "a", &ReadOptions::default()).unwrap();
    assert_eq!(grid.fields()[0].floats().unwrap().host().unwrap(), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
}
