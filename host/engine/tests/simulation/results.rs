//! Checks on the results: what the user would have got. They are held against the simulated web.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sitesheaf_engine::Failure;
use sitesheaf_engine::crawl::Crawl;
use sitesheaf_engine::shared::Record;

use crate::plan::Plan;
use crate::web::{Route, robots_of};
use crate::world::History;

/// Two lapses make a page a suspect, and it then has three tries.
const OUTAGES_TO_ABANDON: usize = 5;

pub fn check(plan: &Plan, history: &History) {
    let records: BTreeMap<_, _> = history.records.iter().map(|it| (&*it.url, it)).collect();
    assert_eq!(records.len(), history.records.len(), "a URL ended twice");
    let results = Results { plan, history, records };
    for record in &history.records {
        if record.is_saved { results.is_stored(record) } else { results.had_to_fail(record) }
    }
    if history.outages.is_empty() {
        assert_eq!(history.written.len(), history.records.len(), "work was done twice");
    }
    match &plan.crawl {
        Some(crawl) => results.crawl_is_exact(crawl),
        None => results.list_is_exact(),
    }
}

struct Results<'a> {
    plan: &'a Plan,
    history: &'a History,
    records: BTreeMap<&'a str, &'a Record>,
}

impl<'a> Results<'a> {
    fn route(&self, url: &'a str) -> Route<'a> {
        self.plan.web.route(url, |url| self.plan.in_scope(url))
    }

    fn is_stored(&self, record: &'a Record) {
        let route = self.route(&record.url);
        let is_right = route.failure.is_none() && record.body == self.plan.web.text(route.end());
        assert!(is_right, "not the page: {record:?}");
        let stored = self.history.sink.get(&record.url);
        assert!(stored == Some(&record.body), "acknowledged, but not in the sink: {record:?}");
    }

    fn had_to_fail(&self, record: &'a Record) {
        let route = self.route(&record.url);
        let has_cause = if let Some(original) = record.body.strip_prefix("duplicate of ") {
            route.hops[1..].contains(&original)
                && (self.has_ended(original, &record.url) || self.is_at_page_limit())
        } else if record.body == Failure::Abandoned.to_string() {
            self.history.outages.len() >= OUTAGES_TO_ABANDON
        } else {
            route.failure.is_some_and(|it| record.body.contains(it))
                || self.ran_out_of_tries(&route)
        };
        assert!(has_cause, "failed for no reason: {record:?}");
    }

    fn led_to_a_page(&self, record: &'a Record) -> bool {
        record.body.starts_with("duplicate of ") && !self.ran_out_of_tries(&self.route(&record.url))
    }

    fn ran_out_of_tries(&self, route: &Route) -> bool {
        route.hops.iter().flat_map(|hop| [hop.to_string(), robots_of(hop)]).any(|url| {
            let lost = self.history.requests.iter().filter(|it| it.url == url && !it.is_answered);
            lost.count() > self.plan.settings.retries as usize
        })
    }

    /// Whether a URL has a result: its own, or in a crawl that of one that leads to it, but for `except`.
    fn has_ended(&self, url: &str, except: &str) -> bool {
        let leads_here = |other: &&'a str| *other != except && self.route(other).end() == url;
        self.records.contains_key(url)
            || self.plan.crawl.is_some() && self.records.keys().any(leads_here)
    }

    fn saved(&self) -> impl Iterator<Item = &'a Record> {
        self.history.records.iter().filter(|it| it.is_saved)
    }

    fn is_at_page_limit(&self) -> bool {
        self.plan.crawl.as_ref().and_then(|it| it.max_pages) == Some(self.saved().count() as u64)
    }

    fn list_is_exact(&self) {
        let listed: BTreeSet<_> = self.plan.listed.iter().map(|it| &**it).collect();
        assert!(self.records.keys().eq(&listed), "the results are not those of the list");
        for record in self.saved() {
            let hops = self.route(&record.url).hops;
            assert!(!hops[1..].iter().any(|hop| listed.contains(hop)), "a copy: {record:?}");
        }
    }

    fn crawl_is_exact(&self, crawl: &Crawl) {
        let pages: BTreeSet<_> = self.saved().map(|it| self.route(&it.url).end()).collect();
        assert_eq!(pages.len(), self.saved().count(), "a page was saved twice");
        let (saved, limit) = (pages.len() as u64, crawl.max_pages.unwrap_or(u64::MAX));
        assert!(saved <= limit, "over the page limit: {saved} of {limit}");

        let within_reach = self.reach(crawl, |_| true);
        for url in self.records.keys() {
            assert!(within_reach.contains(url), "over the depth limit: {url}");
        }
        if !self.is_at_page_limit() {
            let gave_links = |url| {
                self.records
                    .get(url)
                    .map_or(pages.contains(url), |it| it.is_saved || self.led_to_a_page(it))
            };
            for url in self.reach(crawl, gave_links) {
                assert!(self.has_ended(url, ""), "never visited: {url}");
            }
        }
    }

    /// The URLs within the depth limit, by way of those that give their links.
    fn reach(&self, crawl: &Crawl, gives_links: impl Fn(&'a str) -> bool) -> BTreeSet<&'a str> {
        let seed = &*self.plan.listed[0];
        let (mut found, mut queue) = (BTreeSet::from([seed]), VecDeque::from([(seed, 0)]));
        while let Some((url, depth)) = queue.pop_front() {
            let route = self.route(url);
            if route.failure.is_some() || crawl.max_depth == Some(depth) || !gives_links(url) {
                continue;
            }
            let links = self.plan.web.links(route.end()).iter().map(|it| &**it);
            let new = links.filter(|link| self.plan.in_scope(link) && found.insert(link));
            queue.extend(new.map(|link| (link, depth + 1)));
        }
        found
    }
}
