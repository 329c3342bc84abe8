//! Times stages without stalling the device: a stage runs from its mark to the next.
//!
//! Events are used again and again, because the driver makes no new one while any thread is copying pageable memory.
//! A stream that asked for one would wait for another stream's upload.

use super::Timings;
use super::cuda::Stream;
use crate::error::Result;
use cudarc::driver::CudaEvent;
use std::collections::VecDeque;
use std::time::Instant;

/// Past this many marks, those that the device has passed are counted and let go.
const MARKS_KEPT: usize = 16;

enum Moment {
    Host(Instant),
    Cuda(CudaEvent),
}

#[derive(Default)]
pub struct Stopwatch {
    /// A mark without a name ends a stage and starts none.
    marks: VecDeque<(Option<&'static str>, Moment)>,
    spare_events: Vec<CudaEvent>,
    ended: Timings,
}

impl Stopwatch {
    pub fn mark(&mut self, name: Option<&'static str>, stream: Option<&Stream>) -> Result<()> {
        while self.marks.len() > MARKS_KEPT && !matches!(&self.marks[1].1, Moment::Cuda(end) if !end.is_complete()) {
            self.count_first()?;
        }
        let moment = match stream {
            Some(stream) => Moment::Cuda(stream.mark(self.spare_events.pop())?),
            None => Moment::Host(Instant::now()),
        };
        self.marks.push_back((name, moment));
        Ok(())
    }

    pub fn add(&mut self, timings: &Timings) {
        self.ended.add_all(timings);
    }

    /// Waits for the last mark, and starts afresh.
    pub fn take(&mut self) -> Result<Timings> {
        while !self.marks.is_empty() {
            self.count_first()?;
        }
        Ok(std::mem::take(&mut self.ended))
    }

    fn count_first(&mut self) -> Result<()> {
        let Some((name, start)) = self.marks.pop_front() else { return Ok(()) };
        match (name, &start, self.marks.front()) {
            (Some(name), Moment::Host(start), Some((_, Moment::Host(end)))) => {
                self.ended.add(name, (*end - *start).as_secs_f64() * 1e3);
            }
            (Some(name), Moment::Cuda(start), Some((_, Moment::Cuda(end)))) => {
                self.ended.add(name, start.elapsed_ms(end)?.into());
            }
            _ => {}
        }
        if let Moment::Cuda(event) = start {
            self.spare_events.push(event);
        }
        Ok(())
    }
}
