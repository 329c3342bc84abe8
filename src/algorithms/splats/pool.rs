//! Which pages of a hierarchy are in a fixed number of slots, and the thread that loads them.
//!
//! A page is as urgent as the largest node that has children on it. The pool keeps the most urgent pages that fit, and
//! names the size below which nodes must stay whole for that to be enough.

use super::cutter::{Demand, PageWriter};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Instant;
use tetrascope_core::compute::kernels::{FADE_MS, NONE, PAGE_NODES, Page, PageChange};
use tetrascope_core::data::Splats;
use tetrascope_core::error::{Result, failure};

/// Few enough that a turn of the camera soon changes what is being loaded.
const MOST_IN_FLIGHT: usize = 384;
const PAGES_PER_BATCH: usize = 32;
/// The bits of `LARGEST_SIZE` in `kernels/splats/node.h`.
const MOST_URGENT: u32 = 3e38f32.to_bits();

/// Pages, each with its slot.
type Batch = Vec<[u32; 2]>;

pub struct Pool {
    pages: Vec<Page>,
    /// The pages whose entries the device has not been told.
    changed: Vec<u32>,
    loading: Vec<bool>,
    /// Each slot's page, and the round in which that was last wanted.
    slots: Vec<(u32, u64)>,
    in_flight: usize,
    round: u64,
    opened: Instant,
    last_arrival_ms: u32,
    /// The fraction of the slots that the cut reads.
    pub fraction_used: f32,
    requests: Option<Sender<Batch>>,
    arrivals: Receiver<Result<Batch>>,
    loader: Option<JoinHandle<()>>,
}

fn load(tree: &Splats, write: &PageWriter, batch: &[[u32; 2]]) -> Result<()> {
    let mut pages = Vec::new();
    for &[page, slot] in batch {
        let first = (page * PAGE_NODES) as usize;
        pages.push((slot as usize, tree.branch(first..tree.node_count().min(first + PAGE_NODES as usize))?));
    }
    write(&pages)
}

impl Pool {
    /// The root's page is there at once, and stays.
    pub fn new(tree: &Splats, slot_count: usize, write: PageWriter) -> Result<Self> {
        let page_count = tree.node_count().div_ceil(PAGE_NODES as usize);
        let mut pages = vec![Page { slot: NONE, arrived_ms: 0 }; page_count];
        let mut slots = vec![(NONE, 0); slot_count];
        pages[0].slot = 0;
        slots[0].0 = 0;
        load(tree, &write, &[[0, 0]])?;

        let (requests, inbox) = channel::<Batch>();
        let (outbox, arrivals) = channel();
        let tree = tree.clone();
        let loader = std::thread::spawn(move || {
            for batch in inbox {
                let _ = outbox.send(load(&tree, &write, &batch).map(|()| batch));
            }
        });
        Ok(Self {
            pages,
            changed: vec![0],
            loading: vec![false; page_count],
            slots,
            in_flight: 0,
            round: 0,
            opened: Instant::now(),
            last_arrival_ms: 0,
            fraction_used: 0.0,
            requests: Some(requests),
            arrivals,
            loader: Some(loader),
        })
    }

    /// The clock of `Page::arrived_ms`. It starts late enough that the root's page does not fade in.
    pub fn now_ms(&self) -> u32 {
        (self.opened.elapsed().as_millis() as u32).wrapping_add(FADE_MS)
    }

    pub fn is_loading(&self) -> bool {
        self.in_flight > 0
    }

    pub fn is_fading(&self) -> bool {
        self.now_ms().wrapping_sub(self.last_arrival_ms) <= FADE_MS
    }

    /// Enters the pages that have arrived; with `wait`, all that are on their way, and without fading them in. Returns
    /// the changes to the table of pages, which the next step must see.
    pub fn take_in(&mut self, wait: bool) -> Result<Vec<PageChange>> {
        let arrived_ms = if wait { 0 } else { self.now_ms() };
        while self.in_flight > 0 {
            let batch = match self.arrivals.try_recv() {
                Ok(batch) => batch,
                Err(_) if wait => self.arrivals.recv().map_err(|_| failure!("streaming has stopped"))?,
                Err(_) => break,
            };
            for [page, slot] in batch? {
                self.pages[page as usize] = Page { slot, arrived_ms };
                self.loading[page as usize] = false;
                self.in_flight -= 1;
                self.changed.push(page);
            }
            self.last_arrival_ms = arrived_ms;
        }
        let change = |page: u32| {
            let Page { slot, arrived_ms } = self.pages[page as usize];
            PageChange { page, slot, arrived_ms }
        };
        Ok(self.changed.drain(..).map(change).collect())
    }

    /// Starts loading what the last step found missing, the most urgent first. Returns the least limit whose cut fits.
    pub fn serve(&mut self, Demand { mut needs, used }: Demand) -> Result<f32> {
        needs[0] = u32::MAX;
        self.round += 1;
        self.fraction_used = used.iter().filter(|&&used| used != 0).count() as f32 / used.len() as f32;
        let mut wanted: Vec<(u32, u32)> = needs.into_iter().zip(0..).filter(|&(need, _)| need > 0).collect();
        let floor = match wanted.len().checked_sub(self.slots.len() + 1) {
            Some(first_left_out) => (wanted.select_nth_unstable(first_left_out).1.0 + 1).min(MOST_URGENT),
            None => 0,
        };
        let mut missing = Vec::new();
        for (need, page) in wanted.into_iter().filter(|&(need, _)| need >= floor) {
            match self.pages[page as usize].slot {
                NONE if self.loading[page as usize] => {}
                NONE => missing.push((need, page)),
                slot => self.slots[slot as usize].1 = self.round,
            }
        }
        if !missing.is_empty() && self.in_flight < MOST_IN_FLIGHT {
            missing.sort_unstable_by(|a, b| b.cmp(a));
            let moves = missing.iter().zip(self.spare_slots(&used)).map(|(&(_, page), slot)| [page, slot]);
            self.start_loading(moves.take(MOST_IN_FLIGHT - self.in_flight).collect())?;
        }
        Ok(f32::from_bits(floor))
    }

    /// Those that have gone unwanted longest come first.
    fn spare_slots(&self, used: &[u32]) -> Vec<u32> {
        let mut spare = Vec::new();
        for (slot, &(page, round)) in self.slots.iter().enumerate() {
            if page == NONE || (round < self.round && used[slot] == 0 && !self.loading[page as usize]) {
                spare.push(slot as u32);
            }
        }
        spare.sort_by_key(|&slot| self.slots[slot as usize].1);
        spare
    }

    fn start_loading(&mut self, moves: Batch) -> Result<()> {
        for &[page, slot] in &moves {
            let (evicted, _) = std::mem::replace(&mut self.slots[slot as usize], (page, self.round));
            if evicted != NONE {
                self.pages[evicted as usize].slot = NONE;
                self.changed.push(evicted);
            }
            self.loading[page as usize] = true;
        }
        self.in_flight += moves.len();
        for batch in moves.chunks(PAGES_PER_BATCH) {
            let sent = self.requests.as_ref().and_then(|requests| requests.send(batch.to_vec()).ok());
            sent.ok_or_else(|| failure!("streaming has stopped"))?;
        }
        Ok(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.loader.take().map(JoinHandle::join);
    }
}
