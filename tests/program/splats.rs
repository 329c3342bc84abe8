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
    assert_eq!(desk.run("lod cut built.hier --depth 0 -o cut.compressed.ply")["splats"], 8);
    assert_eq!(desk.run("info cut.compressed.ply")["points"], 8);
    assert!(desk.refused("prune local.ply --faintest 0.9").contains("no splat"));
}

#[test]
fn splats_are_merged_simplified_refined_and_shared() {
    let desk = Desk::with_fixtures();
    desk.run("transform tree.hier --translate -500000,0,0 --up 0,0,2 -o local.ply");
    assert_eq!(desk.run("merge local.ply local.ply -o both.ply")["points"], 24);
    assert_eq!(desk.run("simplify both.ply --splats 5 --refine 3 -o light.sog")["points"], 5);
    desk.run("convert light.sog --levels 2 --sh-degree 0 -o site/lod-meta.json");
    let report = desk.run("info site");
    assert_eq!([&report["points"], &report["sh_degree"]], [5, 0]);
    assert_eq!(report["up"], serde_json::json!([0.0, 0.0, 1.0]));
    assert!(number(&desk.run("reconstruct local.ply --depth 5")["triangles"]) > 0.0);
}
