//! The order of a series' moments, and their times.

use super::{Moment, Reading};
use crate::numbering::{frame_numbers, trailing_number};
use std::path::Path;
use tetrascope_core::error::{InFile, Result, failure};

pub const REPEATED_TIMES: &str =
    "Some times are given again, as after a restart. The later frames replace the earlier.";

/// The times that a moment's pieces give it.
#[derive(Clone, Copy, Default)]
pub struct OwnTimes {
    pub stated: Option<f64>,
    /// The number that ends its velocity's name.
    pub in_name: Option<f64>,
}

pub fn warn_of_step_numbers(reading: &Reading) {
    if reading.options.frame_interval.is_none() {
        reading.warn("The times are numbers from names. If those count solver steps, give the time between frames.");
    }
}

/// The times, if every moment has one and they tell the moments apart.
fn usable(times: impl Iterator<Item = Option<f64>>) -> Option<Vec<f64>> {
    let times: Vec<f64> = times.collect::<Option<_>>()?;
    (times.len() == 1 || times.iter().any(|&time| time != times[0])).then_some(times)
}

fn numbers_in_names(moments: &[Moment]) -> Option<Vec<f64>> {
    usable(frame_numbers(&moments.iter().map(|moment| moment.path.as_path()).collect::<Vec<&Path>>()).into_iter())
}

/// From the list, else as the files state them, else from the names of arrays or of files, else by their order.
pub fn moment_times(moments: &[Moment], own: &[OwnTimes], reading: &Reading) -> Result<Vec<f64>> {
    if let ([only], [own]) = (moments, own) {
        return Ok(vec![
            only.time.or(own.stated).or(own.in_name).or_else(|| trailing_number(&only.path)).unwrap_or(0.0),
        ]);
    }
    if moments.iter().any(|moment| moment.time.is_some()) {
        let listed = moments.iter().zip(own).map(|(moment, own)| moment.time.or(own.stated));
        if let Some(index) = listed.clone().position(|time| time.is_none()) {
            return Err(failure!("the list gives the other frames a time, but not this")).in_file(&moments[index].path);
        }
        if let Some(times) = usable(listed) {
            return Ok(times);
        }
    }
    if let Some(times) = usable(own.iter().map(|own| own.stated)) {
        return Ok(times);
    }
    warn_of_step_numbers(reading);
    let from_names = usable(own.iter().map(|own| own.in_name)).or_else(|| numbers_in_names(moments));
    Ok(from_names.unwrap_or_else(|| (0..moments.len()).map(|index| index as f64).collect()))
}

pub fn in_order_of(times: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    order
}

/// The moments in order of time, if their list or their names tell it. Of those with one listed time, the last is kept.
pub fn in_known_order(moments: &[Moment], reading: &Reading) -> Option<Vec<Moment>> {
    let first_epoch = moments.iter().map(|moment| moment.epoch).fold(f64::INFINITY, f64::min);
    let Some(times) = usable(moments.iter().map(|moment| Some(moment.time? + (moment.epoch - first_epoch)))) else {
        let numbers = numbers_in_names(moments)?;
        return Some(in_order_of(&numbers).into_iter().map(|index| moments[index].clone()).collect());
    };
    let mut ordered = Vec::new();
    for same in in_order_of(&times).chunk_by(|&a, &b| times[a] == times[b]) {
        let last = same[same.len() - 1];
        ordered.push(moments[last].clone().at(Some(times[last])));
    }
    if ordered.len() < moments.len() {
        reading.warn(REPEATED_TIMES);
    }
    Some(ordered)
}
