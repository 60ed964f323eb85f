//! A queue with Service Bus's rules for locks, on a clock that the test moves.

const LOCK_SECS: u64 = 60;
pub const MAX_DELIVERIES: u32 = 3;

#[derive(Default)]
pub struct Queue {
    pub messages: Vec<Stored>,
    pub dead_letters: Vec<String>,
    /// Hangs up on everyone.
    pub is_down: bool,
    /// Refuses new messages.
    pub is_full: bool,
    /// How many of the next messages it is too busy for.
    pub throttles: u32,
    now: u64,
    locks: u32,
}

pub struct Stored {
    body: Vec<u8>,
    deliveries: u32,
    /// Its number, and when it ends.
    lock: Option<(u32, u64)>,
}

impl Queue {
    pub fn push(&mut self, body: &[u8]) {
        self.messages.push(Stored { body: body.into(), deliveries: 0, lock: None });
    }

    /// Gives the lock's number, the count of earlier deliveries and the body.
    pub fn lock_next(&mut self) -> Option<(u32, u32, Vec<u8>)> {
        let message = self.messages.iter_mut().find(|it| it.lock.is_none())?;
        self.locks += 1;
        message.lock = Some((self.locks, self.now + LOCK_SECS));
        message.deliveries += 1;
        Some((self.locks, message.deliveries - 1, message.body.clone()))
    }

    pub fn pass(&mut self, secs: u64) {
        self.now += secs;
        let locks = self.messages.iter().filter_map(|it| it.lock);
        let expired: Vec<_> = locks.filter(|(_, end)| *end <= self.now).collect();
        expired.into_iter().for_each(|(lock, _)| self.abandon(lock));
    }

    /// All or none.
    pub fn renew(&mut self, locks: &[u32]) -> bool {
        let found: Option<Vec<_>> = locks.iter().map(|it| self.find(*it)).collect();
        for (at, lock) in found.iter().flatten().zip(locks) {
            self.messages[*at].lock = Some((*lock, self.now + LOCK_SECS));
        }
        found.is_some()
    }

    pub fn abandon(&mut self, lock: u32) {
        match self.find(lock) {
            Some(at) if self.messages[at].deliveries < MAX_DELIVERIES => {
                self.messages[at].lock = None
            }
            _ => self.remove(lock, Some("MaxDeliveryCountExceeded".into())),
        }
    }

    pub fn remove(&mut self, lock: u32, dead_letter_reason: Option<String>) {
        if let Some(at) = self.find(lock) {
            self.messages.remove(at);
            self.dead_letters.extend(dead_letter_reason);
        }
    }

    fn find(&self, lock: u32) -> Option<usize> {
        self.messages.iter().position(|it| it.lock.is_some_and(|(number, _)| number == lock))
    }
}
