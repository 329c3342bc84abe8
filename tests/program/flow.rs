use crate::{Desk, number};

/// One large tet with the velocity (x, -y, 0).
const SADDLE: &str = "<VTKFile type='UnstructuredGrid'><UnstructuredGrid><Piece NumberOfPoints='4' NumberOfCells='1'>
    <PointData><DataArray Name='velocity' NumberOfComponents='3' format='ascii'>-9 9 0 40 9 0 -9 -40 0 -9 9 0</DataArray></PointData>
    <Points><DataArray format='ascii'>-9 -9 -9 40 -9 -9 -9 40 -9 -9 -9 40</DataArray></Points>
    <Cells><DataArray Name='connectivity' format='ascii'>0 1 2 3</DataArray><DataArray Name='offsets' format='ascii'>4</DataArray>
    <DataArray Name='types' format='ascii'>10</DataArray></Cells></Piece></UnstructuredGrid></VTKFile>";

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect()
}

#[test]
fn ftle_is_saved_as_npy_and_vti() {
    let desk = Desk::new();
    desk.write("saddle.vtu", SADDLE);
    for name in ["out.npy", "out.vti"] {
        assert_eq!(
            desk.run(&format!("ftle saddle.vtu --grid 4,3,2 --box -1,-1,-1,1,1,1 --duration -1 --step 0.01 -o {name}"))
                ["valid"],
            24
        );
    }
    let npy = desk.read("out.npy");
    let vti = desk.read("out.vti");
    assert!(
        String::from_utf8_lossy(&npy).contains("(4, 3, 2") && String::from_utf8_lossy(&vti).contains("0 3 0 2 0 1")
    );
    let appended = vti.windows(2).position(|pair| pair == b"\n_").unwrap() + 10;
    assert!(
        [&npy[npy.len() - 96..], &vti[appended..appended + 96]]
            .into_iter()
            .flat_map(floats)
            .all(|value| (value - 1.0).abs() < 1e-4)
    );
}

#[test]
fn traced_ends_are_saved_in_the_order_of_the_seeds() {
    let desk = Desk::new();
    desk.write("saddle.vtu", SADDLE);
    desk.write("seeds.csv", "x;y;z\n100;0;0\n0,5;1;2\n");
    desk.run("trace saddle.vtu --seeds seeds.csv --duration 1 --step 0.01 --precision f64 -o ends.csv");
    let text = String::from_utf8(desk.read("ends.csv")).unwrap();
    let rows: Vec<&str> = text.lines().collect();
    assert_eq!(rows[..2], ["x0,y0,z0,status,t_end,x1,y1,z1", "100,0,0,outside,0,100,0,0"]);
    assert!(rows[2].starts_with("0.5,1,2,inside,1,1.35914091"), "{}", rows[2]);
}

#[test]
fn shards_fraction_a_series_and_finished_members_are_kept() {
    let desk = Desk::new();
    desk.write("saddle.vtu", SADDLE);
    let job = "ftle saddle.vtu --grid 3,3,3 --box -1,-1,-1,1,1,1 --duration 0.5 --series 5 --every 0.25 -o run.pvd";
    let listed = || String::from_utf8(desk.read("run.pvd")).unwrap().matches("<DataSet").count();
    assert!(desk.run(&format!("{job} --shard 1/2"))["computed"] == 2 && listed() == 2);
    let rest = desk.run(job);
    assert!(rest["computed"] == 3 && rest["kept"] == 2 && listed() == 5);
    assert_eq!(desk.run(&format!("{job} --step 0.1 --overwrite"))["computed"], 5);
    assert_eq!(desk.run("info run.pvd")["kind"], "grid");
}

#[test]
fn seeds_spread_over_lines_spheres_and_discs() {
    let desk = Desk::new();
    desk.write("saddle.vtu", SADDLE);
    for (shape, low, high) in [
        ("line 0,0,-1,0,0,3", [0.0, 0.0, -1.0], [0.0, 0.0, 3.0]),
        ("sphere 1,1,1,2", [-1.0; 3], [3.0; 3]),
        ("plane 0,0,2,0,0,5,1", [-1.0, -1.0, 2.0], [1.0, 1.0, 2.0]),
    ] {
        assert_eq!(
            desk.run(&format!("trace saddle.vtu --{shape} --count 4000 --duration 1e-6 -o paths.vtp"))["inside"],
            4000
        );
        let bounds: [[f64; 3]; 2] = serde_json::from_value(desk.run("info paths.vtp")["bounds"].take()).unwrap();
        assert!(
            bounds.as_flattened().iter().zip([low, high].as_flattened()).all(|(a, b)| (a - b).abs() < 0.1),
            "{shape}"
        );
    }
}

#[test]
fn a_sampled_field_has_an_iso_surface() {
    let desk = Desk::new();
    desk.write("saddle.vtu", SADDLE);
    desk.run("sample saddle.vtu --grid 30,30,4 --box -2,-2,0,2,2,1 -o fields.vti");
    desk.run("contour fields.vti --field speed --level 1.5 -o tube.ply");
    assert!((crate::number(&desk.run("info tube.ply")["bounds"][1][0]) - 1.5).abs() < 0.01);
}

#[test]
fn what_is_measured_in_a_flow_goes_from_file_to_file() {
    let desk = Desk::new();
    desk.run("demo flow -o a.vtu");
    let patches = desk.run("info a.vtu")["patches"].as_array().unwrap().clone();
    let wall = desk.run("wall a.vtu --viscosity 2 -o wall.vtp");
    assert!((number(&wall["area"]) / number(&patches[0]["area"]) - 1.0).abs() < 1e-5 && patches[0]["kind"] == "wall");
    assert_eq!(desk.run("info wall.vtp")["triangles"], wall["triangles"]);

    let rates = desk.run("flux a.vtu -o rates.csv")["flow_rates"].clone();
    let [first, second] = ["opening 1", "opening 2"].map(|name| number(&rates[name][0]));
    assert!((first + second).abs() < 0.05 * first.abs() && desk.read("rates.csv").starts_with(b"\"time\""));

    let traced = desk
        .run("trace a.vtu --grid 9,9,9 --duration 20 --periodic --exits --estimate-error --residence all -o ends.csv");
    let exits = traced["exits"].as_array().unwrap();
    assert_eq!(exits.iter().map(|exit| number(&exit["count"])).sum::<f64>(), number(&traced["left"]));
    assert!(
        number(&traced["error_median"]) < 0.01
            && desk.read("ends.csv").starts_with(b"x0,y0,z0,status,t_end,x1,y1,z1,residence,patch\n")
    );

    desk.run("sample a.vtu --line -1,0,3,1,0,3 --count 5 --derive q -o line.csv");
    assert_eq!(desk.run("info line.csv")["fields"].as_array().unwrap()[..2], ["q", "speed"]);
    desk.run("sample a.vtu --grid 30,20,1 --slice -1,-0.3,2.7,1,-0.3,2.7,-1,0.3,3.3 -o slice.vti");
    assert!((number(&desk.run("info slice.vti")["bounds"][1][2]) - 3.3).abs() < 1e-9);
    assert!(number(&desk.run("ridges slice.vti -o ridges.vtp")["lines"]) >= 1.0);
}
