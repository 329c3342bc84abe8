use super::*;
use glam::{DVec3, UVec3, Vec3, Vec4};
use tetrascope_algorithms::splats::testing::{largest_difference, tile_image};
use tetrascope_core::data::{Bounds, Data, Field, Grid, HalfSpace, Lattice, Mesh};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{
    camera_at, cloud, cube_of_tets, flow_on, on_both_backends, random_splats, round_splat, splats_of,
};
use tetrascope_scene::{Clip, Colormap, Content, Style};
use wgpu::naga;

pub fn item(device: &Device, data: Data) -> Item {
    let content = Content::new(device, data).unwrap();
    let style = Style { tau: 0.0, ..Style::suggested(&content) };
    (Arc::new(content), style)
}

/// The image from `camera_at(5.0)` on black, 65 pixels a row.
fn image(device: &Device, items: &[Item]) -> Result<Vec<Vec4>> {
    image_from(device, items, camera_at(5.0), &figure())
}

pub fn figure() -> Figure {
    Figure {
        near: Some(0.01),
        background: Background::Solid([0; 3]),
        legend: false,
        time_label: false,
        ..Figure::default()
    }
}

pub fn image_from(device: &Device, items: &[Item], camera: Camera, figure: &Figure) -> Result<Vec<Vec4>> {
    let still = Renderer::new(Gpu::open(device)?, device)?.still(
        items,
        &View::new(camera, figure, Some(0.5)),
        figure,
        Some(DVec3::ZERO),
    )?;
    Ok(pixels_of(still))
}

pub fn pixels_of(still: Still) -> Vec<Vec4> {
    let rgba = still.image.unwrap().rgba;
    rgba.as_chunks().0.iter().map(|pixel| Vec4::from_array(pixel.map(f32::from)) / 255.0).collect()
}

/// A triangle across the view at a depth, in one colour.
pub fn sheet(device: &Device, z: f32, color: [u8; 3], opacity: f32) -> Item {
    let corners = vec![Vec3::new(-9.0, -9.0, z), Vec3::new(9.0, -9.0, z), Vec3::new(0.0, 9.0, z)];
    let (content, style) = item(device, Data::Mesh(Mesh::new(cloud(corners), vec![UVec3::new(0, 1, 2)]).unwrap()));
    (content, Style { color, opacity, ..style })
}

#[test]
fn a_field_on_faces_colours_each_of_them_evenly() -> Result<()> {
    let device = &Device::cpu();
    let corners = vec![Vec3::new(0.0, -9.0, 0.0), Vec3::new(0.0, 9.0, 0.0), Vec3::X * -9.0, Vec3::X * 9.0];
    let mesh = Mesh::new(cloud(corners), vec![UVec3::new(0, 1, 2), UVec3::new(1, 0, 3)])?;
    let (content, style) = item(device, Data::Mesh(mesh.with_face_fields(vec![Field::new("part", vec![0.0, 1.0])])?));
    for opacity in [1.0, 0.9] {
        let style = Style { field: Some("part".into()), colormap: Colormap::RedBlue, opacity, ..style.clone() };
        let pixels = image(device, &[(content.clone(), style)])?;
        let [left, right] = [30, 34].map(|column| pixels[24 * 65 + column]);
        assert!(left.x > 2.0 * left.z && right.z > 2.0 * right.x, "{left} {right}");
    }
    Ok(())
}

/// A small thing of each kind, at the origin.
fn of_each_kind(device: &Device) -> Result<[Item; 4]> {
    let lattice = Lattice::new(Bounds::of([DVec3::ZERO]).padded(1.0), UVec3::splat(9))?;
    let grid = item(device, Data::Grid(Grid::new(lattice, vec![Field::new("f", vec![1.0; 729])]).unwrap()));
    let volume = (grid.0.clone(), Style { volume: true, opacities: [0.5; 11], ..grid.1.clone() });
    Ok([
        item(device, Data::Points(tetrascope_core::testing::sphere(9000))),
        item(device, Data::Splats(splats_of(&random_splats(1500), 0))),
        (grid.0, Style { slice_axis: 2, ..grid.1 }),
        volume,
    ])
}

const MIDDLE: usize = 24 * 65 + 32;

fn translucent_layers_and_splats_blend_by_depth_in_any_order(device: &Device) -> Result<()> {
    let [red, green, blue] =
        [(-1.0, [255, 0, 0]), (0.0, [0, 255, 0]), (1.0, [0, 0, 255])].map(|(z, color)| sheet(device, z, color, 0.75));
    let alone = image(device, std::slice::from_ref(&red))?[MIDDLE];
    let all = image(device, &[green.clone(), blue.clone(), red.clone()])?[MIDDLE];
    assert!(
        all.truncate().abs_diff_eq(Vec3::new(1.0, 0.5, 0.25) * alone.x, 0.015)
            && all == image(device, &[blue, red.clone(), green])?[MIDDLE],
        "{all}"
    );
    for (z, expected) in [(0.0, Vec3::new(alone.x, 0.4, 0.0)), (-2.0, Vec3::new(0.2 * alone.x, 0.8, 0.0))] {
        let splat = item(device, Data::Splats(splats_of(&[round_splat(DVec3::Z * z, 0.3, 0.8, Vec3::Y)], 0)));
        assert!(image(device, &[red.clone(), splat])?[MIDDLE].truncate().abs_diff_eq(expected, 0.02));
    }
    Ok(())
}

fn a_clip_plane_hides_one_side_of_every_kind_of_layer(device: &Device) -> Result<()> {
    let clip = Some(Clip::Plane(HalfSpace { point: DVec3::ZERO, normal: DVec3::X }));
    for (content, style) in
        of_each_kind(device)?.into_iter().chain([0.5, 1.0].map(|opacity| sheet(device, 0.0, [255; 3], opacity)))
    {
        let pixels = image(device, &[(content, Style { clip, ..style })])?;
        assert!(
            pixels[MIDDLE - 9].truncate().max_element() < 0.02 && pixels[MIDDLE + 7].truncate().max_element() > 0.1
        );
    }
    Ok(())
}

fn an_orthographic_view_does_not_change_as_things_recede(device: &Device) -> Result<()> {
    for item in of_each_kind(device)? {
        let [near, far] = [240.0, 300.0].map(|distance| {
            image_from(
                device,
                std::slice::from_ref(&item),
                Camera { parallel: Some(5.0), ..camera_at(distance) },
                &figure(),
            )
            .unwrap()
        });
        let lit = |pixels: &[Vec4]| pixels.iter().filter(|pixel| pixel.truncate().max_element() > 0.05).count();
        assert!(
            lit(&near).abs_diff(lit(&far)) < 4 && (400..1000).contains(&lit(&near)),
            "{} {}",
            lit(&near),
            lit(&far)
        );
    }
    Ok(())
}

fn tiles_join_without_seams_and_supersampling_keeps_the_colors(device: &Device) -> Result<()> {
    let items = &of_each_kind(device)?[..2];
    let figure = Figure { background: Background::Studio, ..figure() };
    let [narrow, wide] = [120, 300]
        .map(|width| image_from(device, items, camera_at(5.0).resized(UVec2::new(width, 100)), &figure).unwrap());
    let differing = (0..12_000).filter(|n| !narrow[*n].abs_diff_eq(wide[n / 120 * 300 + n % 120 + 90], 0.02)).count();
    assert!(differing < 12, "{differing}");
    let fine = image_from(
        device,
        &[sheet(device, 0.0, [255; 3], 0.75)],
        camera_at(5.0),
        &Figure { supersampling: 3, background: Background::Transparent, ..figure },
    )?;
    assert!((fine[MIDDLE].w - 0.5).abs() < 0.01 && fine[MIDDLE].x > 0.7);
    Ok(())
}

fn the_legend_has_the_color_maps_ends_and_lettering(device: &Device) -> Result<()> {
    let [_, _, slice, _] = of_each_kind(device)?;
    let pixels = image_from(
        device,
        &[slice],
        camera_at(500.0).resized(UVec2::new(200, 300)),
        &Figure { legend: true, ..figure() },
    )?;
    let has = |color| pixels.iter().any(|pixel| pixel.abs_diff_eq(draw::from_bytes(color, 1.0), 0.03));
    assert!(has(Colormap::Viridis.at(0.0)) && has(Colormap::Viridis.at(1.0)) && has([230; 3]));
    Ok(())
}

fn kernels_and_wgpu_see_each_others_writes(device: &Device) -> Result<()> {
    let renderer = Renderer::new(Gpu::open(device)?, device)?;
    assert_eq!(renderer.interop(), if device.is_cuda() { InteropKind::Shared } else { InteropKind::None });
    renderer.check_interop()?;
    // An adapter that was not opened for sharing copies instead.
    let copying = Renderer::new(Gpu::open(&Device::cpu())?, device)?;
    assert_eq!(copying.interop(), if device.is_cuda() { InteropKind::Copy } else { InteropKind::None });
    copying.check_interop()?;
    Ok(())
}

fn splats_look_as_the_hosts_tiles_draw_them(device: &Device) -> Result<()> {
    let splats = splats_of(&random_splats(1500), 2);
    let tiles: Vec<Vec4> = tile_image(&Device::cpu(), &splats, 0.0, &camera_at(5.0))?
        .0
        .iter()
        .map(|pixel| pixel.min(Vec4::ONE).with_w(1.0))
        .collect();
    assert!(largest_difference(&image(device, &[item(device, Data::Splats(splats))])?, &tiles) < 0.015);
    Ok(())
}

fn a_mesh_hides_the_splats_behind_it_and_shows_through_those_in_front(device: &Device) -> Result<()> {
    let wall = sheet(device, 0.0, [214; 3], 1.0);
    let pair = [round_splat(DVec3::Z * -0.2, 0.2, 0.6, Vec3::X), round_splat(DVec3::Z * 0.2, 0.2, 0.9, Vec3::Y)];
    let alone = image(device, std::slice::from_ref(&wall))?[MIDDLE].truncate();
    let both = image(device, &[wall, item(device, Data::Splats(splats_of(&pair, 0)))])?[MIDDLE].truncate();
    assert!(alone.min_element() > 0.3 && both.abs_diff_eq(0.6 * Vec3::X + 0.4 * alone, 0.02), "{alone} {both}");
    Ok(())
}

fn the_nearest_point_wins_across_pages(device: &Device) -> Result<()> {
    let positions: Vec<Vec3> = (0..10_000).map(|n| Vec3::Z * (1.0 - n as f32 / 10_000.0)).collect();
    let colors: Vec<u32> = (0..10_000).map(|n| if n == 9999 { 0xFF00_00FF } else { 0xFF00_FF00 }).collect();
    let points = cloud(positions).with_colors(colors).unwrap();
    let pixels = image(device, &[item(device, Data::Points(points))])?;
    assert_eq!((pixels[MIDDLE], pixels[0]), (Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::W));
    Ok(())
}

fn a_slice_shows_the_color_maps_own_colors_and_nothing_where_values_lack(device: &Device) -> Result<()> {
    let lattice = Lattice::new(Bounds { low: DVec3::NEG_ONE, high: DVec3::ONE }, UVec3::new(5, 2, 3))?;
    let values: Vec<f32> = (0..30).map(|n| if n < 6 { f32::NAN } else { (n % 3) as f32 }).collect();
    let (content, style) =
        item(device, Data::Grid(Grid::new(lattice, vec![Field::new("f", device.upload(&values)?)]).unwrap()));
    let pixels = image(device, &[(content, Style { slice_axis: 2, range: Some([0.0, 4.0]), ..style })])?;
    assert!(pixels[MIDDLE].abs_diff_eq(draw::from_bytes(Colormap::Viridis.at(0.25), 1.0), 0.012));
    assert_eq!(pixels[MIDDLE - 11], Vec4::W);
    Ok(())
}

#[test]
fn a_slice_ends_at_the_wall_unless_it_has_a_colour_for_no_data() -> Result<()> {
    let device = &Device::cpu();
    let one_corner = cube_of_tets(2, |center| center.min_element() > 0.0);
    let flow = Content::new(device, Data::Flow(flow_on(one_corner, &[0.0], |_, _| DVec3::X)))?;
    let lattice = Lattice::new(Bounds { low: DVec3::NEG_ONE, high: DVec3::ONE }, UVec3::splat(3))?;
    let mut slice = Content::new(device, Data::Grid(Grid::new(lattice, vec![Field::new("f", vec![1.0; 27])])?))?;
    slice.flow = Some(Arc::new(flow));
    let style = Style { slice_axis: 2, slice_position: 0.75, range: Some([0.0, 1.0]), ..Style::suggested(&slice) };
    let slice = Arc::new(slice);
    let inside = MIDDLE + 5 * 65 + 5;
    let outside = MIDDLE + 5 * 65 - 5;
    for (no_data, expected) in [(None, Vec4::W), (Some([255, 0, 0]), Vec4::X + Vec4::W)] {
        let pixels = image(device, &[(slice.clone(), Style { no_data, ..style.clone() })])?;
        assert!(pixels[inside].abs_diff_eq(draw::from_bytes(Colormap::Viridis.at(1.0), 1.0), 0.012));
        assert_eq!(pixels[outside], expected);
    }
    Ok(())
}

fn a_volume_is_as_opaque_as_its_transfer_function_says_and_two_fields_add_up(device: &Device) -> Result<()> {
    let lattice = Lattice::new(Bounds { low: DVec3::NEG_ONE, high: DVec3::ONE }, UVec3::splat(9))?;
    let fields = ["f", "g"].map(|name| Field::new(name, vec![1.0; 729])).to_vec();
    let (content, style) = item(device, Data::Grid(Grid::new(lattice, fields).unwrap()));
    let style = Style { range: Some([0.0, 1.0]), opacities: [0.05; 11], ..style };
    let fog = image(device, &[(content.clone(), Style { volume: true, ..style.clone() })])?[MIDDLE];
    let alpha = 1.0 - 0.95f32.powf(2.0 / (0.03 * 12f32.sqrt()));
    assert!(fog.abs_diff_eq((draw::from_bytes(Colormap::Viridis.at(1.0), 0.0) * alpha).with_w(1.0), 0.02), "{fog}");
    let both = image(device, &[(content, Style { second_field: Some("g".into()), slice_axis: 2, ..style })])?[MIDDLE];
    assert!(both.abs_diff_eq(Vec4::new(255.0, 246.0, 255.0, 255.0) / 255.0, 0.02), "{both}");
    Ok(())
}

fn a_particle_is_where_the_clock_puts_it(device: &Device) -> Result<()> {
    use tetrascope_core::data::{Lines, Particles, Seeds};
    let run = Particles {
        origin: DVec3::ZERO,
        seeds: Seeds::Points(Default::default()),
        ends: Default::default(),
        start: 0.0,
        duration: 2.0,
        ftle: None,
        exits: None,
        has_residence: false,
        release_times: Vec::new(),
    };
    let vertices = cloud(vec![-Vec3::X, 3.0 * Vec3::X]).with_fields(vec![Field::new("age", vec![0.0, 2.0])]).unwrap();
    let (content, style) = item(device, Data::Lines(Lines::of_particles(vertices, device.upload(&[0, 2])?, run)));
    let pixels = image(device, &[(content, Style { paths: tetrascope_scene::Paths::Particles, ..style })])?;
    assert!(pixels[MIDDLE].x > 0.4 && pixels[MIDDLE + 8] == Vec4::W && pixels[MIDDLE - 8] == Vec4::W);
    Ok(())
}

on_both_backends!(
    translucent_layers_and_splats_blend_by_depth_in_any_order,
    a_clip_plane_hides_one_side_of_every_kind_of_layer,
    an_orthographic_view_does_not_change_as_things_recede,
    tiles_join_without_seams_and_supersampling_keeps_the_colors,
    the_legend_has_the_color_maps_ends_and_lettering,
    kernels_and_wgpu_see_each_others_writes,
    splats_look_as_the_hosts_tiles_draw_them,
    a_mesh_hides_the_splats_behind_it_and_shows_through_those_in_front,
    the_nearest_point_wins_across_pages,
    a_slice_shows_the_color_maps_own_colors_and_nothing_where_values_lack,
    a_volume_is_as_opaque_as_its_transfer_function_says_and_two_fields_add_up,
    a_particle_is_where_the_clock_puts_it,
);

/// A struct's name, its size, and the offsets of these fields.
macro_rules! layout {
    ($name:ident: $($field:ident),+) => {
        (stringify!($name), (size_of::<$name>(), vec![$((stringify!($field), std::mem::offset_of!($name, $field))),+]))
    };
}

#[test]
fn every_shader_is_valid_and_lays_out_its_uniforms_as_rust_does() {
    use composite::CompositeParams;
    use draw::Draw;
    use ground::GroundParams;
    use styles::arrows::ArrowsParams;
    use styles::clouds::{EyeDomeParams, PointsParams};
    use styles::lattices::{LatticeParams, Page, SliceParams, VolumeParams};
    use styles::lines::LinesParams;
    use styles::meshes::MeshParams;
    use styles::normals::NormalsParams;
    use styles::splats::OccludersParams;
    let layouts = std::collections::HashMap::from([
        layout!(Draw: camera_from_local, focal, center, size, range, color, no_data, coloring, near, width, pitch,
            parallel, far, mapping, axis, planes, colormap, classes),
        layout!(ArrowsParams: scale, lift),
        layout!(GroundParams: cells),
        layout!(CompositeParams: top_color, bottom_color, parts, radius),
        layout!(EyeDomeParams: radius),
        layout!(PointsParams: count, has_normals, diameter),
        layout!(Page: axis, first_layer, last_layer, first_value),
        layout!(LatticeParams: page, second_color, counts),
        layout!(SliceParams: lattice, axis, position, has_section),
        layout!(VolumeParams: lattice, lattice_from_camera, unit_thickness, flags),
        layout!(LinesParams: start_count, part, particle_age, trail_duration, first_point, every),
        layout!(MeshParams: flags, first, end, layer),
        layout!(NormalsParams: every, length),
        layout!(OccludersParams: has_layer),
    ]);
    let folder = tetrascope_core::testing::repository().join("shaders");
    let text = |name: &str| std::fs::read_to_string(folder.join(format!("{name}.wgsl"))).unwrap();
    let joined = [
        "lattice slice",
        "lattice volume",
        "mesh mesh_indexed mesh_fragment opaque",
        "mesh mesh_corners mesh_by_face mesh_fragment peel",
        "mesh mesh_corners mesh_listed mesh_fragment opaque",
        "mesh mesh_corners tiny_triangles",
    ];
    let mut shaders = joined.map(String::from).to_vec();
    for entry in folder.read_dir().unwrap() {
        let name = tetrascope_formats::files::stem(&entry.unwrap().path());
        // The splats' shaders are checked by what they draw.
        if !["prelude", "splats"].contains(&name.as_str())
            && !joined.iter().any(|files| files.split(' ').any(|file| file == name))
        {
            shaders.push(name);
        }
    }
    for name in shaders {
        let source = &(text("prelude") + &name.split(' ').map(text).collect::<String>());
        let module =
            naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all())
            .validate(&module)
            .unwrap();
        let uniforms = module.global_variables.iter().filter(|(_, global)| global.space == naga::AddressSpace::Uniform);
        let mut unchecked: Vec<_> = uniforms.map(|(_, global)| &module.types[global.ty]).collect();
        while let Some(kind) = unchecked.pop() {
            let naga::TypeInner::Struct { members, span } = &kind.inner else { continue };
            let offsets = members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
            assert_eq!((*span as usize, offsets.collect()), layouts[kind.name.as_deref().unwrap()], "{name}");
            unchecked.extend(members.iter().map(|member| &module.types[member.ty]));
        }
    }
}

/// A field that rises evenly along x and y looks the same on any lattice. The finer one takes several pages.
fn check_pages(device: &Device) -> Result<()> {
    for (depth, volume) in [(1, false), (8, false), (8, true)] {
        let image_of = |side: u32| {
            let lattice = Lattice::new(Bounds::of([DVec3::ZERO]).padded(1.5), UVec3::new(side, side, depth))?;
            let rise = |index| lattice.point(lattice.coords(index)).dot(DVec3::new(0.2, 0.1, 0.0)) as f32;
            let fields = vec![Field::new("rise", (0..lattice.len()).map(rise).collect::<Vec<_>>())];
            let (content, style) = item(device, Data::Grid(Grid::new(lattice, fields).unwrap()));
            let style = Style { volume, range: Some([-0.5, 0.5]), opacities: [0.05; 11], slice_axis: 2, ..style };
            image(device, &[(content, style)])
        };
        let difference = largest_difference(&image_of(10)?, &image_of(61)?);
        assert!(difference < 0.03, "{difference} with {depth} layers");
    }
    Ok(())
}

fn a_lattice_looks_the_same_across_its_pages(device: &Device) -> Result<()> {
    check_pages(device)?;
    Ok(())
}

on_both_backends!(a_lattice_looks_the_same_across_its_pages,);

#[test]
fn a_failed_allocation_is_an_error_and_the_frame_after_a_failure_is_drawn() -> Result<()> {
    let device = &Device::cpu();
    let gpu = Gpu::open(device)?;
    assert!(gpu.buffer("invalid", 64, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::MAP_WRITE).is_err());
    let mut renderer = Renderer::new(gpu.clone(), device)?;
    let items = [sheet(device, 0.0, [255; 3], 1.0)];
    let view = View::new(camera_at(5.0), &figure(), None);
    renderer.draw(&items, &view)?.texture.destroy();
    assert!(renderer.draw(&items, &view).is_err());
    renderer.draw(&items, &view).map(drop)
}

#[test]
fn a_colour_map_can_be_logarithmic_or_reversed() -> Result<()> {
    let device = &Device::cpu();
    let lattice = Lattice::new(
        Bounds { low: DVec3::new(-2.0, -2.0, 0.0), high: DVec3::new(2.0, 2.0, 0.0) },
        UVec3::new(2, 2, 1),
    )?;
    let (content, style) = item(device, Data::Grid(Grid::new(lattice, vec![Field::new("f", vec![10.0; 4])])?));
    for (log, reverse, fraction) in [(false, false, 9.0 / 99.0), (true, false, 0.5), (false, true, 90.0 / 99.0)] {
        let style = Style { range: Some([1.0, 100.0]), log, reverse, ..style.clone() };
        let expected = Vec3::from_array(Colormap::Viridis.at(fraction).map(f32::from)) / 255.0;
        let found = image(device, &[(content.clone(), style)])?[MIDDLE].truncate();
        assert!(found.abs_diff_eq(expected, 0.02), "{found} for {expected}");
    }
    Ok(())
}

#[test]
fn the_edge_of_a_translucent_sheet_is_smooth() -> Result<()> {
    let device = &Device::cpu();
    let corners = vec![Vec3::new(-9.0, -1.0, 0.0), Vec3::new(9.0, 1.0, 0.0), Vec3::new(0.0, 9.0, 0.0)];
    let (content, style) = item(device, Data::Mesh(Mesh::new(cloud(corners), vec![UVec3::new(0, 1, 2)])?));
    let pixels = image(device, &[(content, Style { color: [255; 3], opacity: 0.7, ..style })])?;
    let full = pixels[40 * 65 + 32].x;
    assert!(pixels.iter().filter(|pixel| (0.2 * full..0.8 * full).contains(&pixel.x)).count() > 12);
    Ok(())
}

#[test]
fn the_ground_grid_lies_under_the_data_and_ambient_occlusion_darkens_a_crease() -> Result<()> {
    let device = &Device::cpu();
    let corners = vec![
        Vec3::new(0.0, -1.0, 1.0),
        Vec3::new(0.0, 1.0, 1.0),
        Vec3::new(-1.0, 0.0, -1.0),
        Vec3::new(1.0, 0.0, -1.0),
    ];
    let (content, style) =
        item(device, Data::Mesh(Mesh::new(cloud(corners), vec![UVec3::new(0, 1, 2), UVec3::new(1, 0, 3)])?));
    let items = [(content, Style { shading: tetrascope_scene::Shading::Flat, ..style })];
    let camera = camera_at(5.0).resized(UVec2::new(260, 196));
    let with = |figure| image_from(device, &items, camera, &figure);
    let crease = 98 * 260 + 132;
    let plain = with(figure())?;
    assert!(with(Figure { ambient_occlusion: true, ..figure() })?[crease].x < 0.9 * plain[crease].x);
    let gridded = with(Figure { grid: Some(Up::NegY), ..figure() })?;
    let (upper, lower) = (..98 * 260, 98 * 260..);
    assert!(gridded[upper] == plain[upper] && gridded[lower.clone()] != plain[lower]);
    Ok(())
}
