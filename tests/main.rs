//! Tests through the `sheaf` binary, against loopback servers that they start.

mod support;

mod bulk;
mod convert;
mod fetching;
mod manual;
mod outputs;
mod resume;
mod safety;
mod sources;
mod templates;
