mod server;
mod sheaf;

pub use server::*;
pub use sheaf::*;
