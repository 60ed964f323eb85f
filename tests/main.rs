//! Tests through the `sheaf` binary, against loopback servers that they start.

mod support;

mod bulk;
mod convert;
mod fetching;
mod manual;
mod resume;
mod safety;
mod sources;
