//! One module for each command: its own flags, and what it prints.

pub mod bulk;
pub mod convert;
mod job;
pub mod map;
pub mod status;
