//! The WIT `sitemap` world, over [`Reader`].

use std::cell::RefCell;

use crate::{Fault, Found, Reader};
use exports::sitesheaf::parse::urls;

wit_bindgen::generate!({ path: "../../wit", world: "sitemap" });

struct Component;

impl urls::Guest for Component {
    type Reader = RefCell<Reader>;
}

impl urls::GuestReader for RefCell<Reader> {
    fn new(base: Option<String>, max_bytes: u64) -> Self {
        RefCell::new(Reader::new(base.as_deref(), max_bytes))
    }

    fn feed(&self, chunk: Vec<u8>) -> urls::Found {
        self.borrow_mut().feed(&chunk).into()
    }

    fn finish(&self) -> urls::Found {
        self.borrow_mut().finish().into()
    }
}

impl From<Found> for urls::Found {
    fn from(found: Found) -> Self {
        let skipped = found.skipped.into_iter();
        Self {
            pages: found.pages,
            sitemaps: found.sitemaps,
            fragments: found.fragments,
            is_window: found.is_window,
            skipped: skipped.map(|s| urls::Skipped { line: s.line, reason: s.reason }).collect(),
            fault: found.fault.map(|fault| match fault {
                Fault::Empty => urls::Fault::Empty,
                Fault::Unrecognised(what) => urls::Fault::Unrecognised(what.into()),
                Fault::Broken(how) => urls::Fault::Broken(how),
                Fault::TooLarge => urls::Fault::TooLarge,
            }),
        }
    }
}

export!(Component);
