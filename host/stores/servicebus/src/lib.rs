//! Azure Service Bus, or a plain AMQP 1.0 broker, as the queue of a shared job.
//!
//! Another store stays the authority on what is left to do. A URL is leased from it, sent as a
//! message, and worked on under the message's lock. So a message that is lost, expired or
//! dead-lettered only delays its page until that first lease runs out.

mod address;
mod inbox;
mod line;
mod locks;
mod pump;
mod store;

pub use self::store::ServiceBus;
