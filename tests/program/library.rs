//! The public API, as the examples use it.

use crate::Desk;
use tetrascope::{Backend, Dataset, Demo, Engine, Error, Operation, RunControl};

#[test]
fn each_main_job_runs_from_file_to_file() -> Result<(), Error> {
    let desk = Desk::with_fixtures();
    let path = |name: &str| desk.0.path().join(name);
    let engine = Engine::new(Backend::Cpu)?;

    let mesh = engine.reconstruct(&Dataset::open(path("ball.csv"))?, 4)?;
    assert_eq!(mesh.field("density")?.len(), mesh.point_count());
    assert!(mesh.save(path("mesh.stl"))?.concat().contains("density"));
    assert_eq!(Dataset::open(path("mesh.stl"))?.kind(), "mesh");

    let field = engine.ftle(&Dataset::open(path("flow.vtu"))?, [9, 9, 1], 0.0, 0.25)?;
    assert!(field.kind() == "grid" && field.field("ftle")?.iter().any(|value| value.is_finite()));

    let hierarchy = engine.build_hierarchy(&Dataset::open(path("tree.hier"))?)?;
    assert!(engine.cut(&hierarchy, 1)?.point_count() < hierarchy.point_count());
    assert!(matches!(engine.reconstruct(&field, 4), Err(Error::Failed(_))));
    Ok(())
}

#[test]
fn any_operation_runs_from_json_and_can_be_cancelled() -> Result<(), Error> {
    let engine = Engine::new(Backend::Cpu)?;
    let cloud = Dataset::demo(Demo::Surface)?;
    let operation = Operation::from_json(r#"{"reconstruct": {"resolution": {"depth": 4}}}"#)?;
    let control = RunControl::default();
    let mesh = engine.run(&operation, &[&cloud], &control)?;
    assert_eq!([mesh.stat("depth"), mesh.stat("vertices")], [Some(4.0), Some(mesh.point_count() as f64)]);
    assert_eq!(control.progress().0, "clean");

    assert!(engine.run(&operation, &[], &control).is_err());
    assert!(Operation::from_json(r#"{"reconstruct": {"opne": true}}"#).is_err());
    control.cancel();
    assert!(matches!(engine.run(&operation, &[&cloud], &control), Err(Error::Cancelled)));
    Ok(())
}
