//! The sites that a simulation visits, and what each URL should come to.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use fastrand::Rng;

use crate::clock::ms;

#[derive(Clone, Debug, Default)]
pub struct Web {
    pub hosts: BTreeMap<String, Host>,
    /// Any other URL answers 404.
    pub resources: BTreeMap<String, Resource>,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub robots: Robots,
    pub latency_ms: RangeInclusive<u64>,
    /// Until then, its pages answer 429 and say when to come back.
    pub opens: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Robots {
    Missing,
    Broken,
    /// Disallows `/private/`.
    Rules {
        crawl_delay: Duration,
    },
}

#[derive(Clone, Debug)]
pub enum Resource {
    Page { links: Vec<String> },
    Redirect { status: u16, to: String },
    Refresh { to: String },
    Image,
}

/// Where a URL leads when nothing goes wrong.
pub struct Route<'a> {
    /// From the URL itself to the last one that it is sent on to.
    pub hops: Vec<&'a str>,
    /// A part of the failure's text, unless the last hop is a page.
    pub failure: Option<&'static str>,
}

impl<'a> Route<'a> {
    pub fn end(&self) -> &'a str {
        self.hops[self.hops.len() - 1]
    }
}

pub fn host_of(url: &str) -> &str {
    url.split('/').nth(2).unwrap()
}

pub fn robots_of(url: &str) -> String {
    format!("http://{}/robots.txt", host_of(url))
}

impl Web {
    /// Gives its URLs too. The first is a page that may be fetched.
    pub fn random(rng: &mut Rng, size: usize) -> (Self, Vec<String>) {
        let mut web = Self::default();
        let host_count = rng.usize(1..=4);
        for nth in 0..host_count {
            let robots = match rng.u8(..10) {
                0 if nth > 0 => Robots::Broken,
                0..=2 => Robots::Missing,
                3..=5 => Robots::Rules { crawl_delay: ms(rng.u64(1..=4) * 100) },
                _ => Robots::Rules { crawl_delay: Duration::ZERO },
            };
            let host = Host { robots, latency_ms: 0..=rng.u64(..60), opens: Duration::ZERO };
            web.hosts.insert(format!("h{nth}.test"), host);
        }
        let url = |nth| {
            let host = if nth == 0 || rng.bool() { 0 } else { rng.usize(..host_count) };
            let folder = if nth > 0 && rng.u8(..10) == 0 { "private" } else { "docs" };
            format!("http://h{host}.test/{folder}/p{nth}")
        };
        let urls: Vec<_> = (0..size).map(url).collect();
        let any = |rng: &mut Rng| urls[rng.usize(..size)].clone();
        for (nth, url) in urls.iter().enumerate() {
            let resource = match rng.u8(..20) {
                kind if kind >= 7 || nth == 0 => {
                    Resource::Page { links: (0..rng.usize(1..=5)).map(|_| any(rng)).collect() }
                }
                0 => continue,
                1 => Resource::Image,
                2 => Resource::Refresh { to: any(rng) },
                _ => Resource::Redirect { status: [301, 302, 308][rng.usize(..3)], to: any(rng) },
            };
            web.resources.insert(url.clone(), resource);
        }
        if size > 3 && rng.u8(..5) == 0 {
            for (from, to) in [(1, 2), (2, 1)] {
                let ring = Resource::Redirect { status: 301, to: urls[to].clone() };
                web.resources.insert(urls[from].clone(), ring);
            }
        }
        (web, urls)
    }

    pub fn links(&self, url: &str) -> &[String] {
        match self.resources.get(url) {
            Some(Resource::Page { links }) => links,
            _ => &[],
        }
    }

    /// What a page's body holds, and so what must be saved for it.
    pub fn text(&self, url: &str) -> String {
        format!("page {url}\n{}\nend", self.links(url).join("\n"))
    }

    /// Why robots.txt keeps a client from this URL.
    pub fn ban(&self, url: &str) -> Option<&'static str> {
        match self.hosts[host_of(url)].robots {
            Robots::Broken => Some("(fetching robots.txt)"),
            Robots::Rules { .. } if url.contains("/private/") => Some("blocked by robots.txt"),
            _ => None,
        }
    }

    pub fn route<'a>(&'a self, url: &'a str, in_scope: impl Fn(&str) -> bool) -> Route<'a> {
        let mut hops = vec![url];
        let failure = loop {
            let at = hops[hops.len() - 1];
            if !in_scope(at) {
                break Some("out of scope");
            }
            if let Some(ban) = self.ban(at) {
                break Some(ban);
            }
            match self.resources.get(at) {
                None => break Some("http 404"),
                Some(Resource::Image) => break Some("not html"),
                Some(Resource::Page { .. }) => break None,
                Some(Resource::Redirect { to, .. } | Resource::Refresh { to }) => {
                    if hops.contains(&&**to) {
                        break Some("too many redirects");
                    }
                    hops.push(to);
                }
            }
        };
        Route { hops, failure }
    }
}
