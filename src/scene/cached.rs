//! The last result of some work, for as long as what it depends on stays the same.

use parking_lot::Mutex;
use tetrascope_core::error::Result;

pub struct Cached<K, V>(Mutex<Option<(K, V)>>);

impl<K, V> Default for Cached<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<K: PartialEq, V: Clone> Cached<K, V> {
    /// Never waits for work.
    pub fn peek(&self, key: &K) -> Option<V> {
        self.0.lock().as_ref().filter(|(own, _)| own == key).map(|(_, value)| value.clone())
    }

    /// Whatever was worked out last, and for which key.
    pub fn last(&self) -> Option<(K, V)>
    where
        K: Clone,
    {
        self.0.lock().clone()
    }

    pub fn get(&self, key: K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(value) = self.peek(&key) {
            return Ok(value);
        }
        let value = work()?;
        *self.0.lock() = Some((key, value.clone()));
        Ok(value)
    }
}
