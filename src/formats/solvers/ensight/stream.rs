//! The lines and numbers of an EnSight Gold file. In a binary one, a line has 80 bytes and a number has four.

use crate::vtk::{decode, parse};
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Error, Result, ensure, failure};

const LINE_BYTES: usize = 80;
/// Parts have numbers up to this, which tells the order of bytes.
const MAX_PART: u32 = 65_000;

fn cut_short() -> Error {
    failure!("the file is cut short")
}

pub struct Stream<'a> {
    rest: &'a [u8],
    pub is_binary: bool,
    big_endian: bool,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8], is_binary: bool) -> Self {
        Self { rest: bytes, is_binary, big_endian: false }
    }

    pub fn is_at_end(&self) -> bool {
        crate::text::is_padding(self.rest)
    }

    /// It may be blank.
    pub fn line(&mut self) -> Result<String> {
        ensure!(!self.rest.is_empty(), "the file is cut short");
        let text_end = || memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |end| end + 1);
        let len = if self.is_binary { LINE_BYTES } else { text_end() };
        let line = self.rest.split_off(..len).ok_or_else(cut_short)?;
        Ok(String::from_utf8_lossy(line.split(|&byte| byte == 0).next().unwrap_or_default()).trim().into())
    }

    /// The words of the next line that has any, in lower case.
    pub fn keywords(&mut self) -> Result<Vec<String>> {
        loop {
            let words: Vec<String> = self.line()?.split_whitespace().map(str::to_lowercase).collect();
            if !words.is_empty() {
                return Ok(words);
            }
        }
    }

    fn numbers(&mut self, count: usize, scalar: Scalar) -> Result<Vec<f64>> {
        if self.is_binary {
            let bytes = self.rest.split_off(..count.saturating_mul(4)).ok_or_else(cut_short)?;
            return Ok(decode(bytes, scalar, self.big_endian, f64::from));
        }
        let mut values = Vec::new();
        for _ in 0..count {
            self.rest = self.rest.trim_ascii_start();
            ensure!(!self.rest.is_empty(), "the file is cut short");
            // Numbers have a fixed width, so a minus may follow the last without a space.
            let ends = |pair: &[u8]| pair[1].is_ascii_whitespace() || (pair[1] == b'-' && pair[0].is_ascii_digit());
            let len = self.rest.windows(2).position(ends).map_or(self.rest.len(), |last| last + 1);
            values.push(parse(self.rest.split_off(..len).ok_or_else(cut_short)?)?);
        }
        if count > 0 && self.rest.iter().take_while(|&&byte| byte != b'\n').all(u8::is_ascii_whitespace) {
            self.line().ok();
        }
        Ok(values)
    }

    pub fn floats(&mut self, count: usize) -> Result<Vec<f64>> {
        self.numbers(count, Scalar::F32)
    }

    pub fn whole_numbers(&mut self, count: usize) -> Result<Vec<f64>> {
        self.numbers(count, Scalar::I32)
    }

    pub fn counts(&mut self, count: usize) -> Result<Vec<usize>> {
        let values = self.whole_numbers(count)?;
        ensure!(values.iter().all(|value| (0.0..=f64::from(i32::MAX)).contains(value)), "a count is out of range");
        Ok(values.into_iter().map(|value| value as usize).collect())
    }

    pub fn count(&mut self) -> Result<usize> {
        Ok(self.counts(1)?[0])
    }

    /// Counted from 0, where the file counts from 1.
    pub fn indices(&mut self, count: usize) -> Result<Vec<u32>> {
        Ok(self.whole_numbers(count)?.into_iter().map(|value| crate::columns::index(value - 1.0)).collect())
    }

    pub fn part_number(&mut self) -> Result<usize> {
        if let Some(&bytes) = self.rest.first_chunk().filter(|_| self.is_binary) {
            self.big_endian = u32::from_le_bytes(bytes) > MAX_PART;
        }
        self.count()
    }
}
