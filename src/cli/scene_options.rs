//! The options of `render` and `fly` that set up a scene and its figure.

use super::flow_options::Reading;
use super::session::Session;
use super::values::{choice, finite, list, not_negative, positive};
use glam::UVec2;
use std::path::PathBuf;
use tetrascope_core::data::{Camera, Data, Grid};
use tetrascope_core::error::{InFile, Result, bail, ensure};
use tetrascope_formats::files;
use tetrascope_scene::complete;
use tetrascope_scene::{Background, Colormap, Document, Figure, Orbit, Scene, Shading, Style, ViewState, focus};

pub const DEFAULT_SIZE: UVec2 = UVec2::new(1600, 1000);

fn size(text: &str) -> Result<UVec2, String> {
    let size = UVec2::from_array(list(&text.to_lowercase(), 'x', positive)?);
    if size.max_element() <= Camera::MAX_SIDE {
        Ok(size)
    } else {
        Err(format!("a side is at most {}", Camera::MAX_SIDE))
    }
}

fn background(text: &str) -> Result<Background, String> {
    let color = match text.to_lowercase().as_str() {
        "transparent" => return Ok(Background::Transparent),
        "black" => Some(0),
        "white" => Some(0xFF_FFFF),
        other => other.strip_prefix('#').filter(|hex| hex.len() == 6).and_then(|hex| u32::from_str_radix(hex, 16).ok()),
    };
    let [_, red, green, blue] = color.ok_or("expected black, white, transparent or #RRGGBB")?.to_be_bytes();
    Ok(Background::Solid([red, green, blue]))
}

const COLORMAPS: &[(&str, Colormap)] = &[
    ("viridis", Colormap::Viridis),
    ("inferno", Colormap::Inferno),
    ("plasma", Colormap::Plasma),
    ("cividis", Colormap::Cividis),
    ("turbo", Colormap::Turbo),
    ("red-blue", Colormap::RedBlue),
    ("ember", Colormap::Ember),
    ("ice", Colormap::Ice),
];

/// With a scene file, whatever is not given is as it was saved.
#[derive(clap::Args)]
pub struct SceneOptions {
    /// Data, a .tscope scene, or both
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A cameras.json of 3D Gaussian Splatting, a transforms.json of Nerfstudio, or a COLMAP model
    #[arg(long, value_name = "FILE")]
    pub cameras: Option<PathBuf>,
    /// [default: the camera's, or 1600x1000]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<UVec2>,
    /// Draw N times as wide and high, and reduce
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(Figure::MAX_SUPERSAMPLING)))]
    supersample: Option<u32>,
    /// black, white, transparent or #RRGGBB [default: a grey gradient]
    #[arg(long, value_parser = background)]
    background: Option<Background>,
    /// Nothing nearer to the camera is drawn [default: from the scene's size]
    #[arg(long, value_name = "D", value_parser = positive::<f64>)]
    near: Option<f64>,
    /// Show all directions, with forward in the middle [default size: 4096x2048]
    #[arg(long, conflicts_with = "orthographic")]
    pub panorama: bool,
    /// Frame the data without perspective
    #[arg(long, conflicts_with = "cameras")]
    orthographic: bool,
    /// Splats smaller than this many pixels are merged; 0 draws every leaf [default: 0 for render, 3 for fly]
    #[arg(long, value_parser = not_negative::<f32>)]
    tau: Option<f32>,
    /// The most splats in a frame
    #[arg(long, value_name = "SPLATS", value_parser = positive::<u32>)]
    budget: Option<u32>,
    /// The most device memory for splat hierarchies [default: half of what is free]
    #[arg(long, value_name = "MB", value_parser = positive::<u32>)]
    pool_mb: Option<u32>,
    /// Colour every layer that has this field by it; or by x, y or z
    #[arg(long, value_name = "FIELD")]
    color_by: Option<String>,
    #[arg(long, value_parser = choice(COLORMAPS))]
    colormap: Option<Colormap>,
    /// The values at the ends of the colour map [default: the field's]
    #[arg(long, value_name = "LO,HI", allow_hyphen_values = true, value_parser = |text: &str| list::<f64, 2>(text, ',', finite))]
    range: Option<[f64; 2]>,
    /// Space the colour map logarithmically
    #[arg(long)]
    log: bool,
    /// Run the colour map the other way
    #[arg(long)]
    reverse: bool,
    /// Draw the velocity of flows and slices as arrows
    #[arg(long)]
    arrows: bool,
    /// Draw the edges of surfaces
    #[arg(long)]
    edges: bool,
    /// Draw a grid on the ground
    #[arg(long)]
    ground_grid: bool,
    /// Shade the hollows of surfaces and clouds
    #[arg(long)]
    ambient_occlusion: bool,
    /// Write the time over the image
    #[arg(long)]
    time_label: bool,
    /// Draw the colour maps' legends [default: for lattices]
    #[arg(long)]
    legend: bool,
    #[arg(long, conflicts_with = "legend")]
    no_legend: bool,
    /// Draw the directions of the axes
    #[arg(long)]
    axes: bool,
    /// Draw a scale bar
    #[arg(long)]
    scale_bar: bool,
    /// Set the clock, which a scene's slices, FTLE fields and particles follow
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    time: Option<f64>,
    #[command(flatten)]
    reading: Reading,
}

/// A view of all that is shown.
pub fn framing(scene: &Scene) -> Orbit {
    let items = scene.shown();
    let up = items.first().map(|(content, _)| content.up).unwrap_or_default();
    Orbit::first_look(up, items.first().and_then(|(content, _)| content.plane_normal()))
        .framing(focus(&items), scene.figure.size)
}

/// The name of a field of what is shown, as it is spelt there. That of a series is its first member's.
fn field_named(scene: &Scene, wanted: &str) -> Result<String> {
    let items = scene.shown();
    let names: Vec<&str> =
        items.iter().flat_map(|(content, _)| &content.fields).map(|field| field.name.as_str()).collect();
    let exact = names.iter().find(|name| **name == wanted);
    let in_any_case = names.iter().find(|name| name.eq_ignore_ascii_case(wanted));
    let in_series = names.iter().find(|name| Grid::split_time(name).is_some_and(|(own, _)| own == wanted));
    match exact.or(in_any_case).or(in_series) {
        Some(name) => Ok(name.to_string()),
        None if names.is_empty() => bail!("there is no field `{wanted}`; there are: none"),
        None => bail!("there is no field `{wanted}`; there are: {}", names.join(", ")),
    }
}

impl SceneOptions {
    /// Makes the scene's layers. `camera_size` and `tau` hold where neither the options nor a scene file say otherwise.
    pub fn load(&self, session: &mut Session, camera_size: Option<UVec2>, tau: f32) -> Result<Document> {
        let (documents, data): (Vec<_>, Vec<_>) =
            self.files.iter().cloned().partition(|path| files::extension(path) == Document::EXTENSION);
        ensure!(documents.len() <= 1, "only one scene file can be drawn at a time");
        let saved = documents.first().map(|path| Document::open(path)).transpose()?;
        let fresh = Scene {
            figure: Figure { size: DEFAULT_SIZE, legend: false, time_label: false, ..Figure::default() },
            ..Scene::default()
        };
        let view_state = saved.as_ref().map(|saved| saved.view_state);
        let mut scene = saved.map_or(fresh, |saved| saved.scene);
        let added = scene.add_files(&data, &session.with_own(self.reading.options()));

        let figure = &mut scene.figure;
        if self.panorama && !figure.panorama {
            figure.panorama = true;
            figure.size = Figure::PANORAMA_SIZE;
        }
        figure.size = self.size.or(camera_size.filter(|_| !figure.panorama)).unwrap_or(figure.size);
        figure.near = self.near.or(figure.near);
        figure.supersampling = self.supersample.unwrap_or(figure.supersampling);
        figure.background = self.background.unwrap_or(figure.background);
        figure.legend |= self.legend;
        figure.axes |= self.axes;
        figure.time_label |= self.time_label;
        figure.ambient_occlusion |= self.ambient_occlusion;
        figure.scale_bar |= self.scale_bar;
        figure.detail.budget = self.budget.or(figure.detail.budget);
        figure.detail.pool_mb = self.pool_mb.or(figure.detail.pool_mb);
        // A hierarchy would change nothing where every leaf is drawn.
        let hierarchies = view_state.is_some() || self.tau.unwrap_or(tau) > 0.0 || figure.detail != Default::default();
        complete(session.device.get()?, &mut scene, hierarchies, &mut session.warnings)?;
        if let Some(time) = self.time {
            scene.follow(time);
        }
        complete(session.device.get()?, &mut scene, hierarchies, &mut session.warnings)?;
        session.timings.add_all(&session.device.get()?.take_timings()?);

        let has_lattice = scene.shown().iter().any(|(content, _)| matches!(content.data(), Data::Grid(_)));
        scene.figure.legend = (scene.figure.legend || (has_lattice && view_state.is_none())) && !self.no_legend;
        self.restyle(&mut scene, |id| self.tau.or(added.contains(&id).then_some(tau)))?;
        // The field that was just chosen may be that of another member of a series.
        if let Some(time) = self.time.filter(|_| self.color_by.is_some()) {
            scene.follow(time);
        }
        scene.warn_of_missing_fields(&mut session.warnings);
        for (content, _) in scene.shown().iter().filter(|_| !hierarchies) {
            if matches!(content.data(), Data::Splats(_)) {
                session.upload(content.data())?;
            }
        }
        let mut view_state = view_state.unwrap_or_else(|| ViewState { orbit: framing(&scene), ..ViewState::default() });
        view_state.orbit.orthographic |= self.orthographic;
        view_state.time = self.time.or(view_state.time);
        if self.ground_grid {
            scene.figure.grid = Some(view_state.orbit.up);
        }
        Ok(Document { scene, view_state })
    }

    fn restyle(&self, scene: &mut Scene, tau: impl Fn(tetrascope_scene::LayerId) -> Option<f32>) -> Result<()> {
        let wanted = self.color_by.as_ref().map(|name| field_named(scene, name)).transpose().in_file(&self.files[0])?;
        for layer in scene.layers.iter_mut().filter(|layer| layer.visible) {
            let (Some(evaluated), Some(style)) = (&layer.results.evaluated, &mut layer.style) else { continue };
            let content = &evaluated.content;
            let field = wanted.as_ref().and_then(|name| content.field(name));
            if let Some(field) = field.filter(|field| style.field.as_ref() != Some(&field.name)) {
                style.show_field(field, content);
            }
            if wanted.is_none() || field.is_some() {
                style.range = self.range.or(style.range);
                style.colormap = self.colormap.unwrap_or(style.colormap);
                style.by_class &= self.range.is_none() && self.colormap.is_none();
                style.log |= self.log;
                style.reverse |= self.reverse;
            }
            style.tau = tau(layer.id).unwrap_or(style.tau);
            if self.arrows {
                style.extras.insert(Style::ARROWS.into());
            }
            if self.edges {
                style.shading = Shading::Edges;
            }
        }
        Ok(())
    }
}
