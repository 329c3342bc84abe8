//! A fixed number of slots on the device for the pages of a hierarchy, filled by a thread with a stream of its own.
//!
//! A page is as urgent as the largest node that has children on it. The pool keeps the most urgent pages that fit, and
//! names the size below which nodes must stay whole for that to be enough.

use super::Resident;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Instant;
use tetrascope_core::compute::kernels::{FADE_MS, NONE, PAGE_NODES, Page};
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::data::Splats;
use tetrascope_core::error::{Result, failure};

/// Few enough that a turn of the camera soon changes what is being loaded.
const MOST_IN_FLIGHT: usize = 384;
const PAGES_PER_BATCH: usize = 32;
/// Children are asked for when their parent has this fraction of the size at which it splits.
const LEAD: f32 = 0.75;
/// The bits of `LARGEST_SIZE` in `kernels/splats/node.h`.
const MOST_URGENT: u32 = 3e38f32.to_bits();

/// What a step tells the pool.
pub struct Demand {
    /// For each page, the bits of its urgency; zero if it is not wanted.
    pub needs: Buffer<u32>,
    /// For each slot, whether the cut reads it.
    pub used: Buffer<u8>,
    pub wanted_from: f32,
}

/// Pages, each with its slot.
type Batch = Vec<[u32; 2]>;

pub struct Pool {
    pub resident: Resident,
    pages: Vec<Page>,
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

fn load(device: &Device, tree: &Splats, into: &Resident, batch: &Batch) -> Result<()> {
    let length = PAGE_NODES as usize;
    let words = Splats::stride(tree.degree) / 4;
    for &[page, slot] in batch {
        let first = page as usize * length;
        let start = slot as usize * length;
        let branch = tree.branch(first..tree.node_count().min(first + length))?;
        let end = start + branch.nodes.len();
        if let Some(nodes) = &into.nodes {
            device.write(&branch.nodes, &nodes.slice(start..end))?;
        }
        device.write(&branch.gaussians, &into.gaussians.slice(start..end))?;
        device.write(&branch.harmonics, &into.harmonics.slice(start * words..end * words))?;
    }
    device.synchronize()
}

impl Pool {
    /// The root's page is there at once, and stays.
    pub fn new(device: &Device, tree: &Splats, bytes: usize) -> Result<Self> {
        let page_count = tree.node_count().div_ceil(PAGE_NODES as usize);
        // Each node also has a flag, and each page an entry in the table and a need.
        let room = bytes.saturating_sub(page_count * (size_of::<Page>() + 4)) / (tree.node_bytes() + 1);
        let slot_count = (room / PAGE_NODES as usize).clamp(1, page_count);
        let count = slot_count * PAGE_NODES as usize;
        let degree = tree.degree;
        let mut pages = vec![Page { slot: NONE, arrived_ms: 0 }; page_count];
        let mut slots = vec![(NONE, 0); slot_count];
        pages[0].slot = 0;
        slots[0].0 = 0;
        let resident = Resident {
            gaussians: device.buffer(count)?,
            harmonics: device.buffer(count * Splats::stride(degree) / 4)?,
            degree,
            nodes: Some(device.buffer(count)?),
            pages: Some(device.upload(&pages)?),
        };
        load(device, tree, &resident, &vec![[0, 0]])?;

        let (requests, inbox) = channel::<Batch>();
        let (outbox, arrivals) = channel();
        let device = device.new_stream()?;
        let tree = tree.clone();
        let into = resident.clone();
        let loader = std::thread::spawn(move || {
            for batch in inbox {
                let _ = outbox.send(load(&device, &tree, &into, &batch).map(|()| batch));
            }
        });
        Ok(Self {
            resident,
            pages,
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

    /// An empty demand, for a step with this limit.
    pub fn demand(&self, device: &Device, limit: f32) -> Result<Demand> {
        let needs = device.filled(self.pages.len(), 0)?;
        let used = device.filled(self.slots.len(), 0)?;
        Ok(Demand { needs, used, wanted_from: LEAD * limit })
    }

    /// Enters the pages that have arrived; with `wait`, all that are on their way, and without fading them in.
    pub fn take_in(&mut self, device: &Device, wait: bool) -> Result<()> {
        let before = self.in_flight;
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
                self.last_arrival_ms = arrived_ms;
            }
        }
        if self.in_flight == before { Ok(()) } else { self.publish(device) }
    }

    fn publish(&self, device: &Device) -> Result<()> {
        match &self.resident.pages {
            Some(table) => device.write(&self.pages, table),
            None => Ok(()),
        }
    }

    /// Starts loading what a step found missing, the most urgent first. Returns the least limit whose cut fits.
    pub fn serve(&mut self, device: &Device, demand: &Demand) -> Result<f32> {
        let mut needs = demand.needs.to_vec()?;
        let used = demand.used.to_vec()?;
        needs[0] = u32::MAX;
        self.round += 1;
        self.fraction_used = used.iter().filter(|&&used| used != 0).count() as f32 / used.len() as f32;
        let mut wanted: Vec<(u32, u32)> = needs.iter().copied().zip(0..).filter(|&(need, _)| need > 0).collect();
        let floor = match wanted.len().checked_sub(self.slots.len() + 1) {
            Some(first_left_out) => (wanted.select_nth_unstable(first_left_out).1.0 + 1).min(MOST_URGENT),
            None => 0,
        };
        wanted.retain(|&(need, page)| {
            let slot = self.pages[page as usize].slot;
            if slot != NONE && need >= floor {
                self.slots[slot as usize].1 = self.round;
            }
            need >= floor && slot == NONE && !self.loading[page as usize]
        });
        if wanted.is_empty() || self.in_flight == MOST_IN_FLIGHT {
            return Ok(f32::from_bits(floor));
        }

        let is_spare = |&slot: &usize| match self.slots[slot] {
            (NONE, _) => true,
            (page, round) => round < self.round && used[slot] == 0 && !self.loading[page as usize],
        };
        let mut spare: Vec<usize> = (0..self.slots.len()).filter(is_spare).collect();
        spare.sort_by_key(|&slot| self.slots[slot].1);
        wanted.sort_unstable_by(|a, b| b.cmp(a));
        let pairs = wanted.iter().zip(spare).map(|(&(_, page), slot)| [page, slot as u32]);
        let moves: Batch = pairs.take(MOST_IN_FLIGHT - self.in_flight).collect();
        for &[page, slot] in &moves {
            let (evicted, _) = std::mem::replace(&mut self.slots[slot as usize], (page, self.round));
            if evicted != NONE {
                self.pages[evicted as usize].slot = NONE;
            }
            self.loading[page as usize] = true;
        }
        self.in_flight += moves.len();
        self.publish(device)?;
        for batch in moves.chunks(PAGES_PER_BATCH) {
            let sent = self.requests.as_ref().and_then(|requests| requests.send(batch.to_vec()).ok());
            sent.ok_or_else(|| failure!("streaming has stopped"))?;
        }
        Ok(f32::from_bits(floor))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.loader.take().map(JoinHandle::join);
    }
}
