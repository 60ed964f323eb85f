//! One document in its own instance of the `sitemap` component.

use sitesheaf_engine::Failure;
use sitesheaf_engine::seam::UrlReader;
use sitesheaf_engine::sources::Found;
use url::Url;
use wasmtime::Store;
use wasmtime::component::{InstancePre, ResourceAny};

use self::bindings::exports::sitesheaf::parse::urls as wit;
use super::{Guest, failure};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "sitemap" });
}

sitesheaf_engine::sitemap_conversions!(wit);

pub struct Reader {
    store: Store<Guest>,
    exports: bindings::Sitemap,
    handle: ResourceAny,
}

impl Reader {
    pub fn new(
        component: &InstancePre<Guest>,
        base: Option<&Url>,
        max_bytes: u64,
    ) -> wasmtime::Result<Self> {
        let mut store = Guest::built_in(component.engine());
        let exports = bindings::SitemapPre::new(component.clone())?.instantiate(&mut store)?;
        let reader = exports.sitesheaf_parse_urls().reader();
        let handle = reader.call_constructor(&mut store, base.map(Url::as_str), max_bytes)?;
        Ok(Self { store, exports, handle })
    }
}

impl UrlReader for Reader {
    fn feed(&mut self, chunk: Option<&[u8]>) -> Result<Found, Failure> {
        Guest::restart_clock(&mut self.store);
        let reader = self.exports.sitesheaf_parse_urls().reader();
        let found = match chunk {
            Some(chunk) => reader.call_feed(&mut self.store, self.handle, chunk),
            None => reader.call_finish(&mut self.store, self.handle),
        };
        found.map(lift).map_err(failure)
    }
}
