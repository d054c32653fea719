//! Waiting, which takes no time: files are always ready, and sleeping moves the clock.

use wasmtime_wasi::p1::types::{
    Errno, Event, EventFdReadwrite, Eventrwflags, Eventtype, Subclockflags, Subscription,
    SubscriptionU,
};
use wiggle::{GuestMemory, GuestPtr};

use super::descriptors::Descriptor;
use super::{Call, Sandbox};

const MAX_SUBSCRIPTIONS: u32 = 65_536;

impl Sandbox {
    pub(super) fn poll(
        &mut self,
        memory: &mut GuestMemory<'_>,
        subscriptions: GuestPtr<[Subscription]>,
        events: GuestPtr<Event>,
    ) -> Call<u32> {
        if !(1..=MAX_SUBSCRIPTIONS).contains(&subscriptions.len()) {
            return Err(Errno::Inval.into());
        }
        let mut awaited = Vec::new();
        for subscription in subscriptions.iter() {
            awaited.push(self.when_ready(memory.read(subscription?)?));
        }
        self.now = awaited.iter().map(|(due, _)| *due).min().unwrap_or(0).max(self.now);
        let mut count = 0;
        for (_, event) in awaited.into_iter().filter(|(due, _)| *due <= self.now) {
            memory.write(events.add(count)?, event)?;
            count += 1;
        }
        Ok(count)
    }

    fn when_ready(&mut self, subscription: Subscription) -> (u64, Event) {
        let (type_, due, fd) = match subscription.u {
            SubscriptionU::Clock(clock)
                if clock.flags.contains(Subclockflags::SUBSCRIPTION_CLOCK_ABSTIME) =>
            {
                (Eventtype::Clock, clock.timeout, None)
            }
            SubscriptionU::Clock(clock) => {
                (Eventtype::Clock, self.now.saturating_add(clock.timeout), None)
            }
            SubscriptionU::FdRead(file) => {
                (Eventtype::FdRead, self.now, Some(file.file_descriptor))
            }
            SubscriptionU::FdWrite(file) => {
                (Eventtype::FdWrite, self.now, Some(file.file_descriptor))
            }
        };
        let (error, nbytes) = match fd.map(|fd| self.descriptors.get(fd)) {
            Some(Err(_)) => (Errno::Badf, 0),
            Some(Ok(Descriptor::Node(handle))) if type_ == Eventtype::FdRead => (
                Errno::Success,
                self.tree.node(handle.inode).size().saturating_sub(handle.position),
            ),
            _ => (Errno::Success, 0),
        };
        let fd_readwrite = EventFdReadwrite { nbytes, flags: Eventrwflags::empty() };
        (due, Event { userdata: subscription.userdata, error, type_, fd_readwrite })
    }
}
