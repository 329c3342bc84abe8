use crate::{Desk, number};

#[test]
fn a_hierarchy_of_version_1_opens_whole() {
    let report = Desk::with_fixtures().run("info tree.hier");
    assert_eq!([&report["points"], &report["nodes"], &report["sh_degree"]], [12, 23, 1]);
    assert!(
        (number(&report["bounds"][0][0]) - 500_000.0).abs() < 1e-3
            && (number(&report["mean_opacity"]) - 0.5).abs() < 1e-6
    );
}

#[test]
fn splats_are_moved_pruned_built_and_cut() {
    let desk = Desk::with_fixtures();
    desk.run("transform tree.hier --translate -500000,0,0 -o local.ply");
    assert_eq!(desk.run("prune local.ply --crop -1,-9,-9,7.5,9,9 -o pruned.spz")["points"], 8);
    assert_eq!(desk.run("lod build pruned.spz -o built.hier")["nodes"], 15);
    assert_eq!(desk.run("lod cut built.hier --depth 2 -o cut.compressed.ply")["splats"], 2);
    assert_eq!(desk.run("info cut.compressed.ply")["points"], 2);
    assert!(desk.refused("prune local.ply --faintest 0.9").contains("no splat"));
}
