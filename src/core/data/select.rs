//! Taking some of the points or faces. Whatever drops or reorders elements does it here, so that nothing they carry is lost.

use super::{ExactColors, Field, Mesh, Points};
use crate::compute::{Array, Buffer, Device};
use crate::error::Result;
use bytemuck::Pod;
use rayon::prelude::*;

fn gather<T: Pod + Send + Sync>(device: &Device, array: &Array<T>, indices: &Array<u32>) -> Result<Array<T>> {
    Ok(device.gather(&array.on(device)?, &indices.on(device)?)?.into())
}

/// For the arrays that no kernel reads.
pub(super) fn gather_on_host<T: Pod + Send + Sync>(array: &Array<T>, indices: &Array<u32>) -> Result<Array<T>> {
    let values = array.host()?;
    Ok(indices.host()?.par_iter().map(|&index| values[index as usize]).collect::<Vec<T>>().into())
}

pub fn select_fields(device: &Device, fields: &[Field], indices: &Array<u32>) -> Result<Vec<Field>> {
    fields.iter().map(|field| field.select(device, indices)).collect()
}

impl Field {
    /// The rows with these indices.
    pub fn select(&self, device: &Device, indices: &Array<u32>) -> Result<Self> {
        if let Some(floats) = self.as_floats() {
            return Ok(Self::new(&self.name, gather(device, floats, indices)?));
        }
        let numbers = self.numbers()?;
        let indices = indices.host()?;
        Self::from_cells(&self.name, self.scalar(), indices.len(), self.components(), |row, component, cell| {
            cell.copy_from_slice(numbers.cell(indices[row] as usize, component))
        })
    }
}

impl Points {
    /// The points with these indices.
    pub fn select(&self, device: &Device, indices: &Buffer<u32>) -> Result<Self> {
        let indices = &Array::from(indices.clone());
        let select_colors = |exact: &ExactColors| -> Result<ExactColors> {
            Ok(ExactColors { channels: exact.channels.select(device, indices)?, ..*exact })
        };
        Ok(Self {
            origin: self.origin,
            positions: gather(device, &self.positions, indices)?,
            exact: self.exact.as_ref().map(|exact| gather_on_host(exact, indices)).transpose()?,
            normals: self.normals().map(|normals| gather(device, normals, indices)).transpose()?,
            colors: self.colors().map(|colors| gather(device, colors, indices)).transpose()?,
            fields: select_fields(device, &self.fields, indices)?,
            exact_normals: self.exact_normals().map(|exact| exact.select(device, indices)).transpose()?,
            exact_colors: self.exact_colors().map(select_colors).transpose()?,
            crs: self.crs.clone(),
            provenance: self.provenance.clone(),
            up: self.up,
        })
    }
}

impl Mesh {
    /// The vertices and the faces with these indices. The faces' corners must be among those vertices.
    pub fn select(&self, device: &Device, vertices: &Buffer<u32>, faces: &Buffer<u32>) -> Result<Self> {
        let corners = device.gather(&self.triangles.on(device)?, faces)?.cast::<u32>();
        let new_indices = device.invert(vertices, self.vertices.len() as u32)?;
        let faces = &Array::from(faces.clone());
        Ok(Self {
            vertices: self.vertices.select(device, vertices)?,
            triangles: device.gather(&new_indices, &corners)?.cast().into(),
            face_fields: select_fields(device, &self.face_fields, faces)?,
            texture: self.texture().map(|texture| texture.select(faces)).transpose()?,
        })
    }
}
