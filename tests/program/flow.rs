use crate::Desk;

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
    let (npy, vti) = (desk.read("out.npy"), desk.read("out.vti"));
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
