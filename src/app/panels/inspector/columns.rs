//! Naming the columns of a text table, beside its first rows.

use crate::background::Latest;
use crate::runner::Runner;
use std::path::{Path, PathBuf};
use tetrascope_formats::files::Opener;
use tetrascope_formats::{ColumnNames, xyz};
use tetrascope_scene::controls::{Controls, menu};

const NAMES: [&str; 13] =
    ["x", "y", "z", ColumnNames::SKIP, "id", "intensity", "classification", "red", "green", "blue", "nx", "ny", "nz"];
const MOST_COLUMNS: usize = 40;

pub type FirstRows = Latest<PathBuf, Vec<Vec<String>>>;

/// The first three numbers are the coordinates.
fn first_names(cells: &[String]) -> Vec<String> {
    let mut axes = ["x", "y", "z"].into_iter();
    let name = |(index, cell): (usize, &String)| match cell.contains(|c: char| c.is_ascii_digit())
        && !cell.starts_with(char::is_alphabetic)
    {
        true => axes.next().map_or(format!("column_{}", index + 1), String::from),
        false => ColumnNames::SKIP.into(),
    };
    cells.iter().enumerate().map(name).collect()
}

/// A name that another column has is exchanged with it, so x, y and z are always there.
pub fn edit(
    ui: &mut dyn Controls,
    columns: &mut Option<ColumnNames>,
    path: &Path,
    rows: &mut FirstRows,
    runner: &mut Runner,
) {
    let own_path = path.to_owned();
    let answer = rows.ask(runner, path.into(), move |_| xyz::first_rows(&own_path, &Opener::default()));
    let Some((_, Ok(rows))) = answer.filter(|(asked, _)| asked == path) else { return };
    let Some(cells) = rows.last() else { return ui.fact("Columns", "No row has three numbers") };
    let mut is_named = columns.is_some();
    if ui.switch("Name the columns", "Instead of going by the header and the contents", &mut is_named) {
        *columns = first_names(cells).join(",").parse().ok().filter(|_| is_named);
    }
    let Some(mut names) = columns.as_ref().map(|columns| columns.names().to_vec()) else { return };
    names.resize(names.len().max(cells.len()), ColumnNames::SKIP.into());
    for (index, cell) in cells.iter().enumerate().take(MOST_COLUMNS) {
        let plain = format!("column_{}", index + 1);
        let mut chosen = names[index].clone();
        let own = Some(names[index].as_str()).filter(|own| !NAMES.contains(own) && *own != plain);
        let choices: Vec<_> =
            NAMES.into_iter().chain([plain.as_str()]).chain(own).map(|name| (name.to_owned(), name)).collect();
        if !menu(ui, &format!("{}: {cell:.14}", index + 1), &mut chosen, &choices) {
            continue;
        }
        let is_axis = ["x", "y", "z"].contains(&names[index].as_str());
        match names.iter().position(|name| *name == chosen && chosen != ColumnNames::SKIP) {
            Some(other) => names.swap(index, other),
            // An axis that loses its column moves on to the next that is free.
            None if is_axis => {
                let is_free = |other: &usize| !["x", "y", "z"].contains(&names[*other].as_str());
                let Some(other) = (index + 1..names.len()).chain(0..index).find(is_free) else { return };
                names[other] = std::mem::replace(&mut names[index], chosen);
            }
            None => names[index] = chosen,
        }
        *columns = names.join(",").parse().ok();
        return;
    }
}
