//! The ways in which a page sends its reader on, and whether it has moved or only stands aside.

use std::sync::Arc;

use http::HeaderMap;
use http::header::REFRESH;
use url::Url;

use super::{Saved, Stop, Visit};
use crate::page::{Absence, Source};
use crate::seam::{Frontier, Parser};
use crate::{Failure, Fatal};

/// A redirect to a host or page with one of these names is a detour, even if it claims to be permanent.
const SIGN_IN_WORDS: [&str; 7] =
    ["login", "log-in", "logon", "signin", "sign-in", "sign_in", "sso"];

impl Visit<'_> {
    /// Where a `Refresh` header leads. The parser is shown it as the `<meta>` that stands for it, so
    /// that one rule says when either is a redirect.
    pub(super) async fn refresh_header(
        &self,
        headers: &HeaderMap,
        body: &[u8],
        parser: &dyn Parser,
    ) -> Option<String> {
        let value = String::from_utf8_lossy(headers.get(REFRESH)?.as_bytes());
        let value = value.replace('&', "&amp;").replace('"', "&quot;");
        let meta = format!("<meta charset=utf-8><meta http-equiv=refresh content=\"{value}\">");
        let source = Source {
            url: Some(self.trail.end().clone()),
            body: [meta.as_bytes(), body].concat().into(),
            ..Source::default()
        };
        match parser.page(source, &Arc::default()).await.ok()?.absence? {
            Absence::Refresh(location) => Some(location),
            _ => None,
        }
    }

    /// Follows a page that sends its reader on, by a refresh or a script.
    pub(super) async fn go_on(&mut self, location: &str) -> Result<(), Stop> {
        // Routes that lead to one document are still pages of their own.
        let route = self.trail.end().fragment().map(String::from);
        self.trail.follow(location, route.as_deref())?;
        self.check_redirect(false).await
    }

    pub(super) async fn check_redirect(&mut self, for_good: bool) -> Result<(), Stop> {
        let to = self.trail.end();
        self.is_detour |= !for_good || names_sign_in(to);
        let Some((frontier, task)) = self.job else { return Ok(()) };
        let refusal = frontier.refusal(task, to, !self.is_detour).await.map_err(Stop::Job)?;
        refusal.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Whether a page of an earlier run now sends its reader, for the time being, to something else.
    pub(super) async fn is_diverted(
        &self,
        frontier: &dyn Frontier,
        result: &Result<Saved, Failure>,
    ) -> Result<bool, Fatal> {
        let end = self.trail.end();
        let title = match result {
            _ if !self.is_detour || *end == self.trail.hops[0] => return Ok(false),
            Ok(saved) => Some(&saved.page.title),
            Err(Failure::Status(404 | 410)) => return Ok(false),
            Err(failure) if failure.is_transient() => return Ok(false),
            Err(_) => None,
        };
        for hop in self.trail.hops.iter().filter(|hop| *hop != end) {
            if let Some(earlier) = frontier.earlier_title(hop).await? {
                return Ok(title != Some(&earlier));
            }
        }
        Ok(false)
    }
}

fn names_sign_in(url: &Url) -> bool {
    let name = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let parts = [url.host_str().unwrap_or_default(), name].map(str::to_ascii_lowercase);
    let is_named = |word: &str| {
        let before = |end| word.strip_suffix(end);
        SIGN_IN_WORDS
            .into_iter()
            .filter_map(before)
            .any(|it| it.is_empty() || it.ends_with(['-', '_']))
    };
    parts.iter().flat_map(|part| part.split('.')).any(is_named)
}
