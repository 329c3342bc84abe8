//! The cameras of Nerfstudio's `transforms.json`. Its cameras have y up and look along -z.

use glam::{DMat3, DQuat, DVec2, DVec3, DVec4};
use serde::Deserialize;
use tetrascope_core::data::{Camera, NamedCamera, Warnings};
use tetrascope_core::error::{Result, ensure, failure};

/// What may stand at the top, for all frames, or in a frame.
#[derive(Deserialize)]
struct Lens {
    w: Option<f64>,
    h: Option<f64>,
    fl_x: Option<f64>,
    fl_y: Option<f64>,
    /// The field of view from side to side, in radians.
    camera_angle_x: Option<f64>,
    cx: Option<f64>,
    cy: Option<f64>,
    k1: Option<f64>,
    k2: Option<f64>,
    p1: Option<f64>,
    p2: Option<f64>,
    camera_model: Option<String>,
}

#[derive(Deserialize)]
struct Frame {
    #[serde(default)]
    file_path: String,
    /// World from camera, by rows. The last may be missing.
    transform_matrix: Vec<DVec4>,
    #[serde(flatten)]
    lens: Lens,
}

#[derive(Deserialize)]
struct Transforms {
    frames: Vec<Frame>,
    #[serde(flatten)]
    lens: Lens,
}

impl Frame {
    fn camera(&self, shared: &Lens) -> Result<Camera> {
        let value = |of: fn(&Lens) -> Option<f64>| of(&self.lens).or(of(shared));
        let size = value(|lens| lens.w).zip(value(|lens| lens.h));
        let size = DVec2::from(size.ok_or_else(|| failure!("it has no size: add `w` and `h`, in pixels"))?);
        let by_angle = value(|lens| lens.camera_angle_x).map(|angle| size.x / 2.0 / (angle / 2.0).tan());
        let across = value(|lens| lens.fl_x).or(by_angle).ok_or_else(|| failure!("it has no `fl_x`"))?;
        let focal = DVec2::new(across, value(|lens| lens.fl_y).unwrap_or(across));
        let center =
            DVec2::new(value(|lens| lens.cx).unwrap_or(size.x / 2.0), value(|lens| lens.cy).unwrap_or(size.y / 2.0));

        let [x, y, z, ..] = self.transform_matrix[..] else { return Err(failure!("its matrix has too few rows")) };
        let own = DMat3::from_cols(x.truncate(), y.truncate(), z.truncate()).transpose();
        let axes = DMat3::from_cols(own.x_axis.normalize(), -own.y_axis.normalize(), -own.z_axis.normalize());
        let is_rotation = (axes * axes.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.01) && axes.determinant() > 0.0;
        ensure!(is_rotation, "it has a rotation that is not one");
        let rotation = DQuat::from_mat3(&axes).normalize();
        let centered = Camera::centered(DVec3::new(x.w, y.w, z.w), rotation, focal, size.round().as_uvec2());
        Ok(Camera { principal_point: center, ..centered })
    }
}

impl Lens {
    fn is_pinhole(&self) -> bool {
        let is_bent = [self.k1, self.k2, self.p1, self.p2].iter().flatten().any(|&factor| factor != 0.0);
        !is_bent && self.camera_model.as_ref().is_none_or(|model| model == "OPENCV" || model.ends_with("PINHOLE"))
    }
}

/// Each is named after its photo, without the folder.
pub fn read(text: &str, warnings: &mut Warnings) -> Result<Vec<NamedCamera>> {
    let Transforms { frames, lens } =
        serde_json::from_str(text).map_err(|error| failure!("this is not a list of cameras: {error}"))?;
    if !lens.is_pinhole() || !frames.iter().all(|frame| frame.lens.is_pinhole()) {
        warnings.push("The cameras are drawn as pinholes, without the distortion of their lenses.".into());
    }
    let mut cameras = Vec::new();
    for frame in frames {
        let name = frame.file_path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let camera = frame.camera(&lens).map_err(|error| error.context(format!("camera `{name}`")))?;
        cameras.push(NamedCamera { name, camera });
    }
    Ok(cameras)
}
