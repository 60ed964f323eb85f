//! Jobs that live in a store, so that any process or request can take them further.
//!
//! A [`JobStore`] keeps the queue, the visited set and the results, and knows nothing of their
//! meaning. A [`Shift`] is one worker's time on a job: the usual job loop, on a frontier of leases.

mod backlog;
#[doc(hidden)]
pub mod conformance;
mod forward;
mod frontier;
mod links;
mod shift;
mod sink;
mod sql;
mod store;

pub use self::shift::{Duties, Rules, Shift};
pub use self::sink::{PageSink, SinkPage};
pub use self::sql::{SqlStore, Sqlite};
pub use self::store::{
    Definition, Entry, Holder, JobStore, Lease, Phase, Record, Status, later_format, mark, millis,
};
