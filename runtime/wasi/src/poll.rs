//! Waiting, which takes no time: files are always ready, and sleeping moves the clock.

use crate::abi::{CLOCKS, Errno};
use crate::descriptors::Descriptor;
use crate::{Call, Memory, Sandbox};

const MAX_SUBSCRIPTIONS: u64 = 65_536;
const SUBSCRIPTION_BYTES: u64 = 48;
const EVENT_BYTES: u64 = 32;

const CLOCK: u64 = 0;
const READABLE: u64 = 1;
const WRITABLE: u64 = 2;

/// The width and value of each field.
type Event = [(u64, u64); 5];

impl Sandbox {
    pub(crate) fn poll(
        &mut self,
        memory: &mut dyn Memory,
        subscriptions: u64,
        events: u64,
        count: u64,
    ) -> Call<u64> {
        if !(1..=MAX_SUBSCRIPTIONS).contains(&count) {
            return Err(Errno::Inval.into());
        }
        let awaited = (0..count)
            .map(|index| self.when_ready(memory, subscriptions + index * SUBSCRIPTION_BYTES))
            .collect::<Call<Vec<_>>>()?;
        self.now = awaited.iter().map(|(due, _)| *due).min().unwrap_or(0).max(self.now);
        let mut ready = 0;
        for (_, event) in awaited.iter().filter(|(due, _)| *due <= self.now) {
            memory.store(events + ready * EVENT_BYTES, event)?;
            ready += 1;
        }
        Ok(ready)
    }

    fn when_ready(&mut self, memory: &dyn Memory, subscription: u64) -> Call<(u64, Event)> {
        let field = |offset, width| memory.load(subscription + offset, width);
        let (userdata, kind) = (field(0, 8)?, field(8, 1)?);
        let (due, errno, bytes) = match kind {
            CLOCK if field(16, 4)? < CLOCKS => match (field(24, 8)?, field(40, 2)?) {
                (delay, 0) => (self.now.saturating_add(delay), 0, 0),
                (time, 1) => (time, 0, 0),
                _ => return Err(Errno::Inval.into()),
            },
            READABLE | WRITABLE => match self.descriptors.get(field(16, 4)?) {
                Ok(Descriptor::Node(handle)) if kind == READABLE => {
                    let size = self.tree.node(handle.inode).size();
                    (self.now, 0, size.saturating_sub(handle.position))
                }
                Ok(_) => (self.now, 0, 0),
                Err(_) => (self.now, Errno::Badf as u64, 0),
            },
            _ => return Err(Errno::Inval.into()),
        };
        Ok((due, [(8, userdata), (2, errno), (1, kind), (8, bytes), (2, 0)]))
    }
}
