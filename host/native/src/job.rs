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
    pub fetch: FetchSettings,
    /// Kept up by the job itself.
    pub record: Record,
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
    pub named_origins: BTreeSet<String>,
    pub credential_origins: BTreeSet<String>,
    /// Without its user name and password.
    pub proxy: Option<Url>,
    pub needs: Needs,
}

impl Job {
    /// Refuses to go on with a job that would give other pages than it began with.
    pub(crate) fn check_continues(&self, stored: &Self) -> Result<(), Fatal> {
        let differences = [
            (self.sources != stored.sources, "sources"),
            (self.selection != stored.selection, "--include, --limit, --seed or --no-shuffle"),
            (self.extract != stored.extract, "content options"),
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
