//! Lets one request through at a time, in the order of their coming. A general mutex lets newcomers
//! past until a wait is long by the system's clock, so no simulation of it could be repeated.

use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::lock;

#[derive(Default)]
pub(crate) struct Turnstile(Mutex<Line>);

#[derive(Default)]
struct Line {
    issued: u64,
    tickets: VecDeque<(u64, Option<Waker>)>,
}

/// A place in the line, which is left by dropping it.
pub(crate) struct Ticket<'a> {
    turnstile: &'a Turnstile,
    number: u64,
}

/// One caller's lines, by origin. Only the first in each joins the line that all callers share, so
/// that a job's waiting requests hold up another caller for one turn.
pub(super) struct Lines {
    own: Mutex<HashMap<String, Arc<Turnstile>>>,
    /// A caller with a longer delay than the others' waits that out apart from them.
    pub stands_apart: bool,
}

impl Lines {
    pub fn new(stands_apart: bool) -> Self {
        Self { own: Mutex::default(), stands_apart }
    }

    pub fn to(&self, origin: &str) -> Arc<Turnstile> {
        lock(&self.own).entry(origin.into()).or_default().clone()
    }
}

impl Turnstile {
    pub async fn enter(&self) -> Ticket<'_> {
        let ticket = Ticket { turnstile: self, number: lock(&self.0).join() };
        poll_fn(|context| lock(&self.0).poll_first(ticket.number, context.waker())).await;
        ticket
    }
}

impl Line {
    fn join(&mut self) -> u64 {
        self.issued += 1;
        self.tickets.push_back((self.issued, None));
        self.issued
    }

    fn place_of(&self, ticket: u64) -> usize {
        self.tickets.partition_point(|(number, _)| *number < ticket)
    }

    fn poll_first(&mut self, ticket: u64, waker: &Waker) -> Poll<()> {
        let place @ 1.. = self.place_of(ticket) else { return Poll::Ready(()) };
        self.tickets[place].1 = Some(waker.clone());
        Poll::Pending
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut line = lock(&self.turnstile.0);
        let place = line.place_of(self.number);
        line.tickets.remove(place);
        let next = line.tickets.front_mut().filter(|_| place == 0).and_then(|(_, it)| it.take());
        drop(line);
        next.into_iter().for_each(Waker::wake);
    }
}
