//! One module for each command: its own flags, and what it prints.

pub mod batch;
pub mod bulk;
pub mod convert;
pub mod crawl;
mod job;
pub mod manual;
pub mod map;
pub mod mcp;
pub mod plugin;
pub mod rank;
pub mod serve;
pub mod shared;
pub mod status;
pub mod validate;
