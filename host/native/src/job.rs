//! A job as its folder remembers it. Nothing here is secret.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sitesheaf_engine::page::Options;
use sitesheaf_engine::{Fatal, FetchSettings, Selection, address};
use url::Url;

use crate::{Access, Needs, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    pub sources: Vec<Source>,
    pub selection: Selection,
    pub extract: Options,
    pub output: Output,
    pub fetch: FetchSettings,
    /// Kept up by the job itself.
    pub record: Record,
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
    pub elapsed_ms: u64,
    /// In the tree layout, the host whose pages need no folder of their own.
    pub root_host: Option<String>,
    pub named_origins: BTreeSet<String>,
    pub credential_origins: BTreeSet<String>,
    /// Without its user name and password.
    pub proxy: Option<Url>,
    pub needs: Needs,
}

impl Job {
    /// What the parser must give for this job's output.
    pub(crate) fn parser_options(&self) -> Options {
        let Self { extract, output, .. } = self;
        // Someone who asks for the whole page, or for exact elements, wants what they repeat too.
        let chosen_by_us = !extract.full_page && extract.selector.is_none();
        Options {
            metadata: output.front_matter || output.llms_txt,
            blocks: chosen_by_us && !output.keep_template,
            ..extract.clone()
        }
    }

    /// Refuses to go on with a job that would give other pages than it began with.
    pub(crate) fn check_continues(&self, stored: &Self) -> Result<(), Fatal> {
        let differences = [
            (self.sources != stored.sources, "sources"),
            (self.selection != stored.selection, "--include, --limit, --seed or --no-shuffle"),
            (self.extract != stored.extract, "content options"),
            (self.output.layout != stored.output.layout, "--layout"),
            (self.output.front_matter != stored.output.front_matter, "--front-matter"),
            (self.output.keep_template != stored.output.keep_template, "--keep-template"),
        ];
        match differences.iter().find(|(differs, _)| *differs) {
            None => Ok(()),
            Some((_, what)) => Err(Fatal::Usage(format!(
                "this folder's job was started with other {what}: repeat them, leave them out, or \
                 choose a new folder"
            ))),
        }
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
        record.proxy.clone_from(&access.proxy);
        record.proxy.as_mut().map(address::strip_login);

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
