//! VTKHDF: unstructured grids in parts, and images, each at one time or at many.
//!
//! All steps and parts lie end to end in each data set, and `Steps` says where each step starts. Point indices and cell
//! offsets count from the start of their part.

use crate::hdf5::{self, Numbers, damaged, dataset, numbers};
use crate::pieces::cell_list::POLYHEDRON;
use crate::pieces::{CellList, DataArray, Moment, Piece, Reading, structured_counts, vectors};
use glam::{DMat3, DVec3};
use hdf5_reader::Dataset;
use hdf5_reader::group::Group;
use std::ops::Range;
use std::path::Path;
use tetrascope_core::error::{Result, bail, ensure, failure};

fn root(path: &Path, reading: &Reading) -> Result<Group> {
    hdf5::open(path, reading.opener)?.group("VTKHDF").map_err(|_| failure!("the group VTKHDF is missing"))
}

pub fn moments(path: &Path, reading: &Reading) -> Result<Vec<Moment>> {
    let times: Vec<Option<f64>> = match root(path, reading)?.group("Steps") {
        Ok(steps) => numbers(&dataset(&steps, "Values")?, None)?.values.into_iter().map(Some).collect(),
        Err(_) => vec![None],
    };
    let mut moments = Vec::new();
    for (index, time) in times.into_iter().enumerate() {
        let own_path = path.to_owned();
        moments.push(Moment::new(path, time, move |reading| {
            let root = root(&own_path, reading)?;
            let step = Step { steps: root.group("Steps").ok(), root, index, path: &own_path, reading };
            match hdf5::text_attribute(&step.root, "Type").as_str() {
                "UnstructuredGrid" => step.parts(),
                "ImageData" => Ok(vec![step.image()?]),
                other => bail!("VTKHDF data of the type `{other}` cannot be read"),
            }
        }));
    }
    Ok(moments)
}

struct Step<'a> {
    root: Group,
    steps: Option<Group>,
    index: usize,
    path: &'a Path,
    reading: &'a Reading<'a>,
}

fn count_at(counts: &Dataset, row: usize) -> Result<usize> {
    let values = numbers(counts, Some(row..row.saturating_add(1)))?.values;
    Ok(values.first().map_or(0, |&count| crate::columns::index(count) as usize))
}

impl Step<'_> {
    /// This step's entry in a table of `Steps`, or in one of a group there.
    fn entry(&self, group: Option<&str>, name: &str) -> Result<Option<usize>> {
        let parent =
            self.steps.clone().and_then(|steps| group.map_or(Some(steps.clone()), |own| steps.group(own).ok()));
        let Some(table) = parent.and_then(|parent| parent.dataset(name).ok()) else { return Ok(None) };
        Ok(numbers(&table, Some(self.index..self.index + 1))?.values.first().map(|&entry| entry as usize))
    }

    fn rows(&self, name: &str, rows: Range<usize>) -> Result<Numbers> {
        numbers(&dataset(&self.root, name)?, Some(rows))
    }

    fn arrays(&self, group: &str) -> Result<Vec<Dataset>> {
        let Ok(group) = self.root.group(group) else { return Ok(Vec::new()) };
        Ok(group.datasets().map_err(damaged)?.into_iter().filter(hdf5::holds_numbers).collect())
    }

    fn cells(&self, part: usize, cells: Range<usize>, corners: Range<usize>) -> Result<CellList> {
        let types: Vec<u8> = self.rows("Types", cells.clone())?.values.iter().map(|&kind| kind as u8).collect();
        ensure!(!types.contains(&POLYHEDRON), "polyhedra in VTKHDF cannot be read; save the data as .vtu");
        // Each part has one more offset than cells.
        let ends = self.rows("Offsets", cells.start + part + 1..cells.end + part + 1)?;
        let mut list = CellList { types, ..CellList::default() };
        list.push_untyped(
            self.rows("Connectivity", corners)?.indices(),
            ends.values.iter().map(|&end| end as usize).collect(),
        )?;
        Ok(list)
    }

    fn parts(&self) -> Result<Vec<Piece>> {
        let tables =
            ["NumberOfPoints", "NumberOfCells", "NumberOfConnectivityIds"].map(|name| dataset(&self.root, name));
        let tables = tables.into_iter().collect::<Result<Vec<_>>>()?;
        let steps = self.steps.as_ref().and_then(|steps| hdf5::number_attribute(steps, "NSteps")?.first().copied());
        let usual_count =
            tables[0].shape().first().map_or(0, |&all| all as usize / steps.unwrap_or(1.0).max(1.0) as usize);
        let part_count = self.entry(None, "NumberOfParts")?.unwrap_or(usual_count.max(1));
        let first_part = self.entry(None, "PartOffsets")?.unwrap_or(0);
        let mut starts = [0; 3];
        for (start, name) in starts.iter_mut().zip(["PointOffsets", "CellOffsets", "ConnectivityIdOffsets"]) {
            *start = self.entry(None, name)?.unwrap_or(0).min(usize::MAX / 4);
        }
        let mut before = [0; 3];
        let mut pieces = Vec::new();
        for part in first_part..first_part.saturating_add(part_count) {
            let sizes = [count_at(&tables[0], part)?, count_at(&tables[1], part)?, count_at(&tables[2], part)?];
            let [points, cells, corners] = [0, 1, 2].map(|n| starts[n] + before[n]..starts[n] + before[n] + sizes[n]);
            let meshes = &self.reading.meshes;
            let mut piece = Piece {
                points: meshes
                    .points
                    .get((self.path, &points), || Ok(vectors(&self.rows("Points", points.clone())?.values, 3)))?,
                cells: meshes.cells.get((self.path, &cells), || self.cells(part, cells.clone(), corners))?,
                ..Piece::default()
            };
            for (n, group) in ["PointData", "CellData"].into_iter().enumerate() {
                for array in self.arrays(group)? {
                    let start = self.entry(Some(&format!("{group}Offsets")), array.name())?.unwrap_or(starts[n]);
                    let first = start.min(usize::MAX / 4) + before[n];
                    let read = numbers(&array, Some(first..first + sizes[n]))?;
                    let own = DataArray::on_points(array.name(), read.width_after(1), read.values, read.scalar);
                    piece.arrays.push(DataArray { on_cells: n == 1, ..own });
                }
            }
            pieces.push(piece);
            before = [0, 1, 2].map(|n| before[n] + sizes[n]);
        }
        Ok(pieces)
    }

    fn attribute<const N: usize>(&self, name: &str) -> Result<[f64; N]> {
        let values = hdf5::number_attribute(&self.root, name).and_then(|values| values.try_into().ok());
        values.ok_or_else(|| failure!("expected {N} numbers for {name}"))
    }

    /// An array's axes are the step if there are several, then z, y, x, and the component.
    fn image(&self) -> Result<Piece> {
        let [x0, x1, y0, y1, z0, z1] = self.attribute("WholeExtent")?;
        let first_node = DVec3::new(x0, y0, z0);
        let counts = structured_counts(DVec3::new(x1, y1, z1) - first_node + 1.0)?;
        let mut piece = Piece { counts: Some(counts), ..Piece::default() };
        for (group, rows) in [("PointData", counts.element_product() as usize), ("CellData", piece.cell_count())] {
            for array in self.arrays(group)? {
                let read = numbers(&array, self.steps.as_ref().map(|_| self.index..self.index + 1))?;
                let own = DataArray::on_points(array.name(), read.values.len() / rows, read.values, read.scalar);
                piece.arrays.push(DataArray { on_cells: group == "CellData", ..own });
            }
        }
        let turn =
            self.attribute("Direction").map_or(DMat3::IDENTITY, |rows| DMat3::from_cols_array(&rows).transpose());
        let steps = turn * DMat3::from_diagonal(self.attribute("Spacing")?.into());
        piece.place_evenly(DVec3::from(self.attribute::<3>("Origin")?) + steps * first_node, steps)?;
        Ok(piece)
    }
}
