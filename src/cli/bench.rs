//! `bench`: the sort, by itself.

use super::session::Session;
use crate::error::{Result, ensure};
use serde_json::json;

#[derive(clap::Args)]
pub struct Bench {
    /// How many random 32-bit keys to sort with their indices
    #[arg(long, default_value = "20000000", value_parser = clap::value_parser!(u32).range(1..=crate::data::MAX_ELEMENTS as i64))]
    keys: u32,
}

impl Bench {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let keys: Vec<u32> = (0..self.keys).map(|_| random.u32(..)).collect();
        let on_device = session.timed("upload", |session| session.device.upload(&keys))?;
        let [sorted, order] = session.compute(|device, _| device.sort(&on_device, None, 32))?;
        let (sorted, order) = (sorted.to_vec()?, order.to_vec()?);
        let carried = order.iter().zip(&sorted).all(|(&index, &key)| keys[index as usize] == key);
        ensure!(carried && sorted.iter().zip(&order).is_sorted_by(|a, b| a < b), "the sort gave a wrong order");
        session.tell(json!({ "keys": self.keys }));
        Ok(())
    }
}
