//! The numbers in the names of files: which files are the frames of one flow, and in what order they come.

use super::files;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// A name such as `run2_0.25_fluid`, as the text round its numbers, and those numbers.
struct Numbered {
    pattern: Vec<String>,
    numbers: Vec<f64>,
}

fn digits_at(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The length of the number at the start of `text`. Of `1.2.3`, the last two parts are one number.
fn number_length(text: &str) -> usize {
    let fraction_at = |end: usize| text[end..].strip_prefix('.').map(digits_at).filter(|&digits| digits > 0);
    let mut end = digits_at(text);
    if let Some(digits) = fraction_at(end) {
        if fraction_at(end + 1 + digits).is_some() {
            return end;
        }
        end += 1 + digits;
    }
    let exponent = text[end..].strip_prefix(['e', 'E']).and_then(|rest| rest.strip_prefix(['+', '-']));
    end + exponent.map(digits_at).filter(|&digits| digits > 0).map_or(0, |digits| 2 + digits)
}

impl Numbered {
    fn of(path: &Path) -> Self {
        let stem = files::stem(path);
        let mut rest = stem.as_str();
        let mut name = Self { pattern: Vec::new(), numbers: Vec::new() };
        while let Some(digits) = rest.find(|c: char| c.is_ascii_digit()) {
            // A hyphen is a minus only after another separator, as in `t_-1`.
            let is_negative = rest[..digits].strip_suffix('-').is_some_and(|before| before.ends_with(['_', '-', '=']));
            let start = digits - usize::from(is_negative);
            let end = digits + number_length(&rest[digits..]);
            name.pattern.push(rest[..start].into());
            name.numbers.push(rest[start..end].parse().unwrap_or(f64::NAN));
            rest = &rest[end..];
        }
        name.pattern.push(rest.into());
        name
    }
}

/// The place of the last number that is not the same in all these names of one pattern.
fn counter(names: &[&Numbered]) -> Option<usize> {
    let varies = |&index: &usize| names.iter().any(|name| name.numbers[index] != names[0].numbers[index]);
    (0..names[0].numbers.len()).rev().find(varies)
}

/// The number that ends a file's name.
pub fn trailing_number(path: &Path) -> Option<f64> {
    let name = Numbered::of(path);
    name.numbers.last().copied().filter(|_| name.pattern.last().is_some_and(String::is_empty))
}

/// Each file's number: the one that tells the names apart, or else the one that ends its name.
pub fn frame_numbers(paths: &[&Path]) -> Vec<Option<f64>> {
    let names: Vec<Numbered> = paths.iter().map(|path| Numbered::of(path)).collect();
    let alike = !names.is_empty() && names.iter().all(|name| name.pattern == names[0].pattern);
    match alike.then(|| counter(&names.iter().collect::<Vec<_>>())).flatten() {
        Some(index) => names.iter().map(|name| Some(name.numbers[index])).collect(),
        None => paths.iter().map(|path| trailing_number(path)).collect(),
    }
}

/// For each path, the index of the first one that is a frame of the same flow. Frames differ only in their number; where
/// that repeats, as in `run1_0` and `run2_0`, the other numbers tell the flows apart.
pub fn first_of_family(paths: &[PathBuf]) -> Vec<usize> {
    let names: Vec<Numbered> = paths.iter().map(|path| Numbered::of(path)).collect();
    let mut patterns: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, (path, name)) in paths.iter().zip(&names).enumerate() {
        patterns.entry((path.parent(), &name.pattern, files::extension(path))).or_default().push(index);
    }
    let mut firsts = vec![0; paths.len()];
    for members in patterns.values() {
        let slot = counter(&members.iter().map(|&index| &names[index]).collect::<Vec<_>>()).unwrap_or(0);
        let bits = |index: usize| names[index].numbers.iter().map(|number| number.to_bits());
        let counts: HashSet<_> = members.iter().map(|&index| bits(index).nth(slot)).collect();
        let repeats = counts.len() < members.len();
        let mut families = HashMap::new();
        for &index in members {
            let family: Vec<u64> = bits(index).take(if repeats { slot } else { 0 }).collect();
            firsts[index] = *families.entry(family).or_insert(index);
        }
    }
    firsts
}

/// Sorts names as people do, with `img9` before `img10`.
pub fn natural_order(name: &str) -> String {
    let mut key = String::new();
    let mut rest = name;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let end = start + digits_at(&rest[start..]);
        key += &format!("{}{:0>24}", &rest[..start], &rest[start..end]);
        rest = &rest[end..];
    }
    key + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(stems: &str) -> Vec<PathBuf> {
        stems.split(' ').map(|stem| format!("{stem}.vtu").into()).collect()
    }

    #[test]
    fn the_number_that_varies_gives_the_order() {
        for (stems, expected) in [
            ("u_1_fluid u_10_fluid", [1.0, 10.0]),
            ("u_5e-05 u_0.0001", [5e-5, 1e-4]),
            ("run3_7_p0 run3_8_p0", [7.0, 8.0]),
            ("t_-0.5 t_0.5", [-0.5, 0.5]),
            ("flow-1 flow-2", [1.0, 2.0]),
            ("u.9 u.10", [9.0, 10.0]),
            ("step10_t0.1 step20_t0.2", [0.1, 0.2]),
        ] {
            let paths = paths(stems);
            assert_eq!(frame_numbers(&[&paths[0], &paths[1]]), expected.map(Some), "{stems}");
            assert_eq!(first_of_family(&paths), [0, 0], "{stems}");
        }
    }

    #[test]
    fn runs_and_other_names_are_other_families() {
        assert_eq!(first_of_family(&paths("run1_0 run2_0 run1_1 run2_1 mesh p_0")), [0, 1, 0, 1, 4, 5]);
        assert!(natural_order("img9.jpg") < natural_order("img10.jpg"));
    }
}
