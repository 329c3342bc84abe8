//! OpenFOAM's files: a header, and then a dictionary or a list. In a binary file only the long lists of numbers are binary.

use crate::files::Opener;
use crate::vtk::{decode, parse};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Error, InFile, Result, ensure, failure};

const MAX_DEPTH: usize = 32;
/// Of a list that gives one value for all its entries.
const MAX_REPEATS: usize = 1 << 28;
/// Macros and included files can multiply a dictionary.
const MAX_ENTRIES: usize = 1 << 20;

#[derive(Clone)]
pub enum Item {
    Word(String),
    /// A long list.
    Numbers(Arc<Vec<f64>>),
}

#[derive(Clone)]
pub enum Entry {
    /// Without their brackets.
    Items(Arc<[Item]>),
    Dictionary(Arc<Dictionary>),
}

/// A key that is a pattern keeps its opening quote. Of equal keys, the last counts.
#[derive(Clone, Default)]
pub struct Dictionary(pub Vec<(String, Entry)>);

impl Dictionary {
    fn entry(&self, key: &str) -> Option<&Entry> {
        self.0.iter().rev().find(|(own, _)| own == key).map(|(_, entry)| entry)
    }

    pub fn dictionary(&self, key: &str) -> Option<&Dictionary> {
        if let Some(Entry::Dictionary(inner)) = self.entry(key) { Some(inner) } else { None }
    }

    pub fn items(&self, key: &str) -> &[Item] {
        if let Some(Entry::Items(items)) = self.entry(key) { items } else { &[] }
    }

    pub fn words(&self, key: &str) -> impl Iterator<Item = &str> {
        self.items(key)
            .iter()
            .filter_map(|item| if let Item::Word(word) = item { Some(word.trim_matches('"')) } else { None })
    }

    /// Empty if there is none.
    pub fn word(&self, key: &str) -> &str {
        self.words(key).next().unwrap_or("")
    }
}

/// The file of that name, which may be gzipped.
pub fn existing(path: PathBuf) -> PathBuf {
    let packed = path.with_added_extension("gz");
    if !path.exists() && packed.exists() { packed } else { path }
}

/// The number of components of a type such as `vector`.
pub fn width_of(kind: &str) -> Option<usize> {
    let kinds = [("scalar", 1), ("label", 1), ("vector", 3), ("sphericalTensor", 1), ("symmTensor", 6), ("tensor", 9)];
    kinds.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(kind)).map(|(_, width)| width)
}

fn cut_short() -> Error {
    failure!("the file is cut short")
}

#[derive(Clone, Copy)]
struct Binary {
    label: Scalar,
    scalar: Scalar,
    big_endian: bool,
}

pub struct Parser<'a> {
    rest: &'a [u8],
    binary: Option<Binary>,
    path: &'a Path,
    opener: &'a Opener,
    /// The dictionaries that are open, the outermost first.
    scopes: Vec<Dictionary>,
    work: usize,
    pub class: String,
}

/// Reads a file's header, and hands on the rest. Errors name the file.
pub fn read_file<T>(path: &Path, opener: &Opener, read: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
    let path = existing(path.into());
    let bytes = opener.read(&path).in_file(&path)?;
    let mut parser =
        Parser { rest: &bytes, binary: None, path: &path, opener, scopes: Vec::new(), work: 0, class: String::new() };
    parser.header().and_then(|()| read(&mut parser)).in_file(&path)
}

impl<'a> Parser<'a> {
    /// The next byte that is neither space nor comment.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let end: &[u8] = match self.rest {
                [b'/', b'/', ..] => b"\n",
                [b'/', b'*', ..] => b"*/",
                _ => return self.rest.first().copied(),
            };
            self.skip_past(end);
        }
    }

    fn skip_past(&mut self, end: &[u8]) {
        self.rest = memchr::memmem::find(self.rest, end).map_or(&[], |place| &self.rest[place + end.len()..]);
    }

    pub fn accept(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    pub fn expect(&mut self, mark: u8) -> Result<()> {
        let found = self.peek().ok_or_else(cut_short)?;
        ensure!(self.accept(mark), "expected `{}`, but found `{}`", mark as char, found.escape_ascii());
        Ok(())
    }

    /// A string keeps its opening quote.
    fn raw_word(&mut self) -> Result<&'a [u8]> {
        let first = self.peek().ok_or_else(cut_short)?;
        let rest = self.rest;
        if first == b'"' {
            let end = 1 + memchr::memchr(b'"', &rest[1..]).ok_or_else(cut_short)?;
            self.rest = &rest[end + 1..];
            return Ok(&rest[..end]);
        }
        if rest.starts_with(b"#{") || rest.starts_with(b"${") {
            self.skip_past(if first == b'#' { b"#}" } else { b"}" });
            return Ok(&rest[..rest.len() - self.rest.len()]);
        }
        let end = rest
            .iter()
            .position(|byte| byte.is_ascii_whitespace() || b"(){}[];".contains(byte))
            .ok_or_else(cut_short)?;
        ensure!(end > 0, "expected a word, but found `{}`", first as char);
        self.rest = &rest[end..];
        Ok(&rest[..end])
    }

    pub fn word(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.raw_word()?).into())
    }

    pub fn count(&mut self) -> Result<usize> {
        let word = self.word()?;
        word.parse().map_err(|_| failure!("expected a count, but found `{}`", format!("{word:.40}").escape_debug()))
    }

    fn header(&mut self) -> Result<()> {
        self.peek();
        ensure!(self.rest.starts_with(b"FoamFile"), "the FoamFile header is missing");
        self.word()?;
        self.expect(b'{')?;
        let header = self.dictionary(true)?;
        self.class = header.word("class").into();
        ensure!(self.class != "decomposedBlockData", "collated files cannot be read; run reconstructPar first");
        let arch = header.word("arch");
        self.binary = (header.word("format") == "binary").then_some(Binary {
            label: if arch.contains("label=64") { Scalar::I64 } else { Scalar::I32 },
            scalar: if arch.contains("scalar=32") { Scalar::F32 } else { Scalar::F64 },
            big_endian: arch.contains("MSB"),
        });
        Ok(())
    }

    /// A list that starts with its length, of a type such as `label` or `vector`.
    pub fn list(&mut self, kind: &str) -> Result<Vec<f64>> {
        let width = width_of(kind).unwrap_or(1);
        let count = self.count()?;
        let len = count.saturating_mul(width);
        if self.accept(b'{') {
            ensure!(count <= MAX_REPEATS, "a list of {count} equal values is too long");
            let value = self.numbers_until(b'}')?;
            ensure!(value.len() == width, "expected {width} numbers for all of a list");
            return Ok(value.repeat(count));
        }
        if count == 0 && self.peek() != Some(b'(') {
            return Ok(Vec::new());
        }
        self.expect(b'(')?;
        if let Some(Binary { label, scalar, big_endian }) = self.binary {
            let scalar = if kind == "label" { label } else { scalar };
            let bytes = self.rest.split_off(..len.saturating_mul(scalar.size())).ok_or_else(cut_short)?;
            self.expect(b')')?;
            return Ok(decode(bytes, scalar, big_endian, f64::from));
        }
        let values = self.numbers_until(b')')?;
        ensure!(values.len() == len, "expected {len} numbers in a list, but found {}", values.len());
        Ok(values)
    }

    /// Inner brackets are passed over.
    fn numbers_until(&mut self, end: u8) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        let mut depth = 0;
        while depth > 0 || !self.accept(end) {
            if self.accept(b'(') {
                depth += 1;
            } else if self.accept(b')') {
                depth -= 1;
            } else {
                values.push(parse(self.raw_word()?)?);
            }
        }
        Ok(values)
    }

    /// What `$name` stands for. A scope in front of the name is not looked at.
    fn look_up(&self, word: &str) -> Option<Entry> {
        let name = word.strip_prefix('$')?.trim_matches(['{', '}']).rsplit([':', '/', '!']).next()?;
        self.scopes.iter().rev().find_map(|scope| scope.entry(name)).cloned()
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        ensure!(self.work <= MAX_ENTRIES && self.scopes.len() <= MAX_DEPTH, "the dictionary is too large or too deep");
        Ok(())
    }

    fn items(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while !self.accept(b';') {
            if b"()[]".iter().any(|&bracket| self.accept(bracket)) {
                continue;
            }
            if self.accept(b'{') {
                self.dictionary(true)?;
                continue;
            }
            let word = self.word()?;
            let kind = word.strip_prefix("List<").and_then(|rest| rest.strip_suffix('>'));
            if let Some(kind) = kind.filter(|kind| width_of(kind).is_some()) {
                items.push(Item::Numbers(self.list(kind)?.into()));
            } else if let Some(Entry::Items(known)) = self.look_up(&word) {
                self.spend(known.len())?;
                items.extend_from_slice(&known);
            } else {
                items.push(Item::Word(word));
            }
        }
        Ok(items)
    }

    /// Only files beside this one are read. Those of OpenFOAM's installation give patches the types that their mesh has.
    fn include(&mut self, directive: &str) -> Result<Dictionary> {
        let name = self.word()?;
        let path = crate::files::beside(self.path, name.trim_matches('"'));
        if directive == "#includeEtc" || !path.is_file() {
            return Ok(Dictionary::default());
        }
        let bytes = self.opener.read(&path).in_file(&path)?;
        let scopes = self.scopes.clone();
        let mut parser = Parser { rest: &bytes, binary: None, path: &path, scopes, class: String::new(), ..*self };
        parser.spend(MAX_ENTRIES / 1000)?;
        let included = parser.dictionary(false).in_file(&path);
        self.work = parser.work;
        included
    }

    /// Up to its closing brace if it `is_nested`, and else to the end of the file.
    pub fn dictionary(&mut self, is_nested: bool) -> Result<Dictionary> {
        self.scopes.push(Dictionary::default());
        self.spend(1)?;
        let own = self.scopes.len() - 1;
        while if is_nested { !self.accept(b'}') } else { self.peek().is_some() } {
            if self.accept(b';') {
                continue;
            }
            let key = self.word()?;
            let entries = if key.starts_with("#include") || key == "#sinclude" {
                self.include(&key)?.0
            } else if key.starts_with('#') {
                self.skip_past(b"\n");
                Vec::new()
            } else if let Some(Entry::Dictionary(known)) = self.look_up(&key) {
                known.0.clone()
            } else if self.accept(b'{') {
                vec![(key, Entry::Dictionary(self.dictionary(true)?.into()))]
            } else {
                vec![(key, Entry::Items(self.items()?.into()))]
            };
            self.spend(entries.len() + 1)?;
            self.scopes[own].0.extend(entries);
        }
        Ok(self.scopes.pop().unwrap_or_default())
    }
}
