//! From files as people have them to a checked part.

use super::*;
use glam::{DVec3, UVec2};
use tetrascope_core::testing::{torus, with_triangles};
use tetrascope_formats::png;

fn stat(window: &Window, name: &str) -> f64 {
    window.state().workspace.active().unwrap().content().unwrap().stats[name].as_f64().unwrap()
}

#[test]
fn a_holed_part_is_checked_repaired_cut_and_inspected() {
    let folder = tempfile::tempdir().unwrap();
    let holed = with_triangles(&torus(40, 16, 0.3), |all| drop(all.drain(330..340)));
    let window = &mut with_files(&Device::cpu(), vec![written(folder.path().join("ring.ply"), &Data::Mesh(holed))]);
    add_step(window, "Check for printing");
    let is_red = |pixel: &&[u8; 4]| pixel[0] > 100 && pixel[1] < pixel[0] / 3;
    assert!(stat(window, "holes") == 1.0 && look(window, "faults").iter().filter(is_red).count() > 100);
    add_step(window, "Repair");
    assert!(stat(window, "holes_filled") == 1.0 && style(window).field.is_none());
    add_step(window, "Simplify");
    click(window, "An error");
    assert!(stat(window, "triangles") < 1280.0);
    add_step(window, "Cross-section");
    assert_eq!(stat(window, "lines"), 2.0);
    export_layer(window, &folder.path().join("cut.dxf"));
    assert_eq!(std::fs::read_to_string(folder.path().join("cut.dxf")).unwrap().matches("POLYLINE").count(), 2);
    // A plane that misses leaves an empty layer, which can be moved back.
    let layer = window.state_mut().workspace.active_mut().unwrap();
    let tetrascope_scene::Recipe::Derived(_, tetrascope_scene::Operation::Section(section)) = &mut layer.recipe else {
        panic!()
    };
    section.plane.point = DVec3::splat(9.0);
    settle(window);
    look(window, "no section");
    assert!(stat(window, "sections") == 0.0 && window.state().messages.first_error().is_none());

    click(window, "Select ring.ply");
    add_step(window, "Inspect against");
    click(window, "Simplified");
    assert!(stat(window, "within") > 0.5 && style(window).by_class);
}

#[test]
fn columns_are_named_and_control_points_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::write(at("stakes.csv"), "A,1.5,20,3\nB,2.5,20,3\nC,1.5,21,3\n").unwrap();
    std::fs::write(at("pairs.csv"), "name,x0,y0,z0,x1,y1,z1\na,0,0,0,0,0,7\nb,1,0,0,1,0,7\nc,0,1,0,0,1,7\n").unwrap();
    let window = &mut with_files(&Device::cpu(), vec![at("stakes.csv")]);
    click(window, "Settings");
    window.get_by_role_and_label(Role::DisclosureTriangle, "Columns").click_accesskit();
    settle(window);
    tick(window, "Name the columns");
    pick_from(window, "2: 1.5", "y");
    assert_eq!(selected(window).bounds().unwrap().low, DVec3::new(20.0, 1.5, 3.0));
    add_step(window, "Place by control points");
    click(window, "Load pairs…");
    answer(window, &at("pairs.csv"), "Open path");
    assert!((selected(window).bounds().unwrap().low.z - 10.0).abs() < 1e-6 && shows(window, "Residual 3"));
}

#[test]
fn a_texture_is_drawn_until_another_colour_is_chosen() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    png::write(&at("green.png"), &png::Image { size: UVec2::new(3, 2), rgba: [0, 255, 0, 255].repeat(6) }).unwrap();
    std::fs::write(at("a.mtl"), "newmtl paint\nmap_Kd green.png\n").unwrap();
    let obj = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nvt 0 0\nf 2 4 3\nusemtl paint\nf 1/1 2/1 3/1\n";
    std::fs::write(at("a.obj"), obj).unwrap();
    let window = &mut with_files(&Device::cpu(), vec![at("a.obj")]);
    let green =
        |window: &mut Window| look(window, "texture").iter().filter(|pixel| pixel[1] > 100 && pixel[2] < 50).count();
    assert!(green(window) > 5000);
    pick_from(window, "Colour by", "One colour");
    assert_eq!(green(window), 0);
}
