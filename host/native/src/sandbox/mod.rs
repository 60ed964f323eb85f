//! Runs the components on wasmtime, with no files, network or environment.

mod built_in;
mod cache;
mod guest;
mod meter;
mod page;
mod plugin;
mod pool;
mod sitemap;

use std::sync::Arc;

use async_trait::async_trait;
use sitesheaf_engine::page::{Options, Page, Source};
use sitesheaf_engine::seam::{Parser, UrlReader};
use sitesheaf_engine::{Failure, Fatal};
use url::Url;

use self::built_in::BuiltIn;
use self::guest::{Guest, Limit};
use self::page::{Extractor, Input};
pub use self::plugin::{Chain, Plugin, PluginFile, Plugins};
use self::pool::Pool;

/// About a second's worth, and several times what the largest ordinary page takes.
const STEPS: i32 = 1 << 28;

/// The built-in components, behind any plugins.
pub struct Sandbox {
    /// The `page` component under each of its limits.
    counted: Pool,
    timed: Pool,
    sitemap: BuiltIn,
    plugins: Arc<Chain>,
}

impl Sandbox {
    /// With no plugins, pass `Arc::default()`.
    pub fn new(plugins: Arc<Chain>) -> Result<Self, Fatal> {
        Self::with_steps(plugins, STEPS)
    }

    fn with_steps(plugins: Arc<Chain>, steps: i32) -> Result<Self, Fatal> {
        let pool = |limit| BuiltIn::page(limit).map(Pool::new);
        let (counted, timed) = (pool(Limit::Steps(steps))?, pool(Limit::Time)?);
        Ok(Self { counted, timed, sitemap: BuiltIn::sitemap()?, plugins })
    }

    /// Finds a bad selector or schema before anything is fetched. Gives the schema's field names.
    pub async fn check(&self, options: &Arc<Options>) -> Result<Option<Vec<String>>, Fatal> {
        let options = options.clone();
        let checked = self.call(move |mut extractor| {
            let fields = options.schema.as_deref().map(|schema| extractor.check(schema));
            let fields = fields.transpose().map_err(failure)?.transpose();
            let page = extractor.extract(&Source::default().into(), &options).map_err(failure)?;
            Ok((extractor, fields.and_then(|fields| page.map(|_| fields))))
        });
        checked.await.map_err(|failure| Fatal::Other(failure.to_string()))?.map_err(Fatal::Usage)
    }

    /// Counting steps is quicker than watching the clock. Work that runs out of them starts again under
    /// the clock, which alone fails it. Plugins must see a page only once, so they go straight there.
    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(Extractor) -> Result<(Extractor, T), Failure> + Clone + Send + 'static,
    ) -> Result<T, Failure> {
        if self.plugins.is_empty() {
            match self.counted.call(work.clone()).await {
                Err(failure) if meter::may_have_run_out(&failure) => {}
                ended => return ended,
            }
        }
        self.timed.call(work).await
    }
}

#[async_trait]
impl Parser for Sandbox {
    async fn page(&self, source: Source, options: &Arc<Options>) -> Result<Page, Failure> {
        let (input, options) = (Arc::new(Input::from(source)), options.clone());
        let plugins = self.plugins.clone();
        let call = self.call(move |mut extractor| {
            if plugins.is_empty() && !options.html && !options.source {
                let page = extractor.extract(&input, &options).map_err(failure)?;
                return Ok((extractor, page.map_err(Failure::Parser)?));
            }
            plugins.extract(extractor, &input, &options)
        });
        call.await
    }

    async fn fault_in(&self, options: &Arc<Options>) -> Option<String> {
        self.check(options).await.err().map(|fault| fault.to_string())
    }

    fn url_reader(
        &self,
        base: Option<&Url>,
        max_bytes: u64,
    ) -> Result<Box<dyn UrlReader>, Failure> {
        let reader = sitemap::Reader::new(self.sitemap.linked()?, base, max_bytes);
        Ok(Box::new(reader.map_err(failure)?))
    }
}

fn failure(error: wasmtime::Error) -> Failure {
    Failure::Parser(guest::cause(&error))
}

fn cannot_start(error: wasmtime::Error) -> Fatal {
    Fatal::Other(format!("cannot start the sandbox: {error:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_page_that_runs_out_of_steps_is_read_under_the_clock() {
        let sandbox = Sandbox::with_steps(Arc::default(), 20_000).unwrap();
        let source =
            Source { body: "<p>One more line.".repeat(20_000).into(), ..Source::default() };
        let input = Input::from(source.clone());
        let counted = sandbox.counted.call(move |mut extractor| {
            extractor.extract(&input, &Options::default()).map_err(failure)?.unwrap();
            Ok((extractor, ()))
        });
        assert!(meter::may_have_run_out(&counted.await.unwrap_err()));
        let page = sandbox.page(source, &Arc::default()).await.unwrap();
        assert_eq!(page.content.matches("One more line.").count(), 20_000);
    }
}
