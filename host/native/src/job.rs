//! A job as its folder remembers it. Nothing here is secret.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sitesheaf_engine::crawl::{Bounds, Crawl};
use sitesheaf_engine::page::Options;
use sitesheaf_engine::render::Render;
use sitesheaf_engine::seam::Parser;
use sitesheaf_engine::sources::Input;
use sitesheaf_engine::{Fatal, FetchSettings, Selection, Work, address};
use url::Url;

use crate::{Access, Needs, Plugins, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    pub kind: Kind,
    /// For a crawl, its seeds.
    pub sources: Vec<Source>,
    pub selection: Selection,
    pub extract: Options,
    /// What sees each page before the built-in extractor.
    #[serde(skip_serializing_if = "Plugins::is_empty")]
    pub plugins: Plugins,
    pub output: Output,
    /// JSON Lines, CSV or SQLite files that also get each result.
    pub sinks: Vec<PathBuf>,
    /// Write `changes.csv`, and remove the pages that are gone.
    pub track_changes: bool,
    pub fetch: FetchSettings,
    /// Kept up by the job itself.
    pub record: Record,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Saves the pages that the sources list.
    #[default]
    Bulk,
    /// Saves the pages that can be reached from the sources.
    Crawl(Crawl),
    /// Keeps text or records for each URL, and writes no Markdown.
    Batch,
    /// Only finds out which URLs are alive.
    Validate,
}

impl Kind {
    /// The command that runs it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Bulk => "bulk",
            Self::Crawl(_) => "crawl",
            Self::Batch => "batch",
            Self::Validate => "validate",
        }
    }
}

/// How pages are written to the folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    pub layout: Layout,
    pub front_matter: bool,
    /// Keep what a host repeats on nearly every page.
    pub keep_template: bool,
    /// Write `chunks.jsonl`, with pieces of up to this many characters.
    pub chunk_chars: Option<usize>,
    pub llms_txt: bool,
    /// Where a batch puts its screenshots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshots: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// `00001.md` and so on.
    #[default]
    Flat,
    /// Files named after their URLs' paths, with relative links between them.
    Tree,
}

/// What a job has learnt that a later run needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    /// Whether every source was read to its end.
    pub listed: bool,
    /// How many sitemaps, feeds or lists could not be read to their end.
    pub unread_sitemaps: usize,
    /// A rerun was asked for, and has yet to read its sources.
    pub round_is_due: bool,
    /// Whether the round looked at less than all there is, so that absence means nothing.
    pub partial: bool,
    /// Whether the last listing found a site's sitemaps without its robots.txt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_guessed: Option<bool>,
    pub finished: bool,
    pub elapsed_ms: u64,
    /// In the tree layout, the host whose pages need no folder of their own.
    pub root_host: Option<String>,
    pub named_origins: BTreeSet<String>,
    pub credential_origins: BTreeSet<String>,
    /// Without its user name and password.
    pub proxy: Option<Url>,
    pub needs: Needs,
    /// What its sinks on servers call it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where the folder was when it last wrote to its file sinks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<PathBuf>,
    /// In an export, the shared job's name and when its round began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exported: Option<(String, u64)>,
}

impl Record {
    pub(crate) fn set_proxy(&mut self, proxy: Option<Url>) {
        self.proxy = proxy;
        self.proxy.as_mut().map(address::strip_login);
    }
}

impl Job {
    pub fn crawl(&self) -> Option<&Crawl> {
        match &self.kind {
            Kind::Crawl(crawl) => Some(crawl),
            _ => None,
        }
    }

    /// How one of its sources is read.
    pub(crate) fn input(&self, source: &Source) -> Result<Input, Fatal> {
        let source = source.fitted_to(&self.fetch.render);
        match (&source, &self.kind) {
            (Source::Url(seed), Kind::Crawl(_)) => Ok(Input::Pages(vec![seed.to_string()])),
            (Source::Url(url), Kind::Validate) => Ok(Input::RemoteOrPage(url.clone())),
            _ => source.open(),
        }
    }

    pub(crate) fn work<'a>(&self, parser: &'a dyn Parser, options: &'a Arc<Options>) -> Work<'a> {
        if self.kind == Kind::Validate { Work::Probe } else { Work::Parse(parser, options) }
    }

    /// What the parser must give for this job's output.
    pub(crate) fn parser_options(&self) -> Options {
        let Self { extract, output, .. } = self;
        // Someone who asks for the whole page, or for exact elements, wants what they repeat too.
        let chosen_by_us = !extract.full_page && extract.selector.is_none();
        Options {
            metadata: output.front_matter || output.llms_txt,
            blocks: chosen_by_us && !output.keep_template,
            links: self.crawl().is_some(),
            ..extract.clone()
        }
    }

    fn bounds(&self) -> Option<&Bounds> {
        self.crawl().map(|crawl| &crawl.bounds)
    }

    /// What keeps this job from taking over from `stored`. Resuming must give the pages that the job
    /// began with, and a rerun must give files of the same form.
    pub(crate) fn departure(&self, stored: &Self, is_rerun: bool) -> Option<&'static str> {
        // A resumed job may begin to render. Only a batch's results are looked up by their routes.
        let [sources, stored_sources] = [self, stored].map(|job| {
            let render =
                if job.kind == Kind::Batch { &job.fetch.render } else { &Render::default() };
            Vec::from_iter(job.sources.iter().map(|source| source.fitted_to(render)))
        });
        let differences = [
            (self.output.layout != stored.output.layout, "another --layout"),
            (
                self.output.front_matter != stored.output.front_matter,
                "another choice of --front-matter",
            ),
            (self.extract.format != stored.extract.format, "another choice of --no-content"),
            (self.kind.name() != stored.kind.name(), "another command"),
            (sources != stored_sources, "other sources"),
            (
                self.selection != stored.selection,
                "another --include, --limit, --seed or --no-shuffle",
            ),
            (self.bounds() != stored.bounds(), "another --allow, --deny, --site or --follow-traps"),
            (self.extract != stored.extract, "other content options"),
            (self.fetch.render.steps != stored.fetch.render.steps, "another script"),
            (
                self.output.keep_template != stored.output.keep_template,
                "another choice of --keep-template",
            ),
        ];
        let binding = if is_rerun { &differences[..3] } else { &differences };
        binding.iter().find(|(differs, _)| *differs).map(|(_, what)| *what)
    }

    /// Takes over from the folder's job.
    pub(crate) fn follow(&mut self, stored: &Self, is_rerun: bool) -> Result<(), Fatal> {
        if let Some(what) = self.departure(stored, is_rerun) {
            return Err(Fatal::Usage(format!(
                "this folder's job was started with {what}: repeat its command, or choose a new folder"
            )));
        }
        if !is_rerun {
            self.plugins.continue_from(&stored.plugins)?;
        }
        let other_ground = self.bounds().is_some()
            && (self.bounds() != stored.bounds() || self.sources != stored.sources);
        self.record = stored.record.clone();
        if is_rerun {
            let record = &mut self.record;
            (record.round_is_due, record.listed, record.partial) = (true, false, other_ground);
            record.elapsed_ms = 0;
            if self.sources != stored.sources {
                record.credential_origins.clear();
            }
        }
        Ok(())
    }

    /// Joins what this run was given with what earlier runs recorded.
    pub(crate) fn reconcile(&mut self, access: &mut Access) -> Result<(), Fatal> {
        let record = &mut self.record;
        let missing = record.needs.missing_from(&access.secrets());
        if !missing.is_empty() {
            let missing = missing.join(", ");
            return Err(Fatal::Usage(format!(
                "secrets are never stored, so give again: {missing}"
            )));
        }
        record.needs = access.secrets();
        access.proxy = access.proxy.take().or(record.proxy.take());
        record.set_proxy(access.proxy.clone());

        let credentials = &mut access.credentials;
        if !credentials.origins_are_final && !record.credential_origins.is_empty() {
            credentials.origins.clone_from(&record.credential_origins);
        }
        record.credential_origins.clone_from(&credentials.origins);
        record.named_origins.append(&mut access.named);
        access.named.clone_from(&record.named_origins);
        Ok(())
    }
}
