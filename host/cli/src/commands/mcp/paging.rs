//! Cuts results to a size that a model's context can take, and says how to get the rest.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use sitesheaf::engine::lock;

use super::{Fault, Reply};

/// About 6,000 tokens of English, and under the limits that common agents set on one result.
pub const REPLY_CHARS: usize = 24_000;
const KEPT_RESULTS: usize = 8;

/// A result before it is cut.
pub struct Whole {
    /// Repeated above each part.
    pub head: String,
    pub body: String,
}

/// The last long results, so that their later parts fit the first and cost the site nothing.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(String, Arc<Whole>)>>);

impl Recent {
    /// A first part is always made afresh.
    pub async fn get(
        &self,
        key: String,
        offset: usize,
        make: impl Future<Output = Result<Whole, Fault>>,
    ) -> Result<Arc<Whole>, Fault> {
        let kept = lock(&self.0).iter().find(|(it, _)| *it == key).map(|(_, it)| it.clone());
        if let Some(whole) = kept.filter(|_| offset > 0) {
            return Ok(whole);
        }
        let mut whole = make.await?;
        if offset > 0 {
            whole.head += "\n[This was fetched again. If it has changed, it does not follow on from the earlier parts.]";
        }
        let whole = Arc::new(whole);
        let mut all = lock(&self.0);
        all.retain(|(it, _)| *it != key);
        if whole.body.len() > REPLY_CHARS {
            all.push_front((key, whole.clone()));
            all.truncate(KEPT_RESULTS);
        }
        Ok(whole)
    }
}

/// Some of a text. Places are counted in characters.
pub struct Part<'a> {
    pub text: &'a str,
    pub end: usize,
    pub total: usize,
}

impl<'a> Part<'a> {
    /// Ends with a line, unless that would waste half the room.
    pub fn of(text: &'a str, offset: usize, room: usize) -> Result<Self, Fault> {
        let total = text.chars().count();
        check_offset(offset, total, "characters")?;
        let rest = &text[start(text, offset).len()..];
        let mut text = start(rest, room);
        let line_end =
            text.rfind('\n').filter(|at| text.len() < rest.len() && *at > text.len() / 2);
        if let Some(at) = line_end {
            text = &text[..=at];
        }
        Ok(Self { text, end: offset + text.chars().count(), total })
    }
}

impl Whole {
    pub fn by_characters(&self, offset: usize) -> Reply {
        let Part { text, end, total } = Part::of(&self.body, offset, REPLY_CHARS)?;
        Ok(format!("{}\n\n{text}{}", self.head, rest("Characters", offset, end, total)))
    }

    pub fn by_lines(&self, offset: usize) -> Reply {
        let (total, mut text, mut end) = (self.body.lines().count(), String::new(), offset);
        check_offset(offset, total, "lines")?;
        for line in self.body.lines().skip(offset) {
            if end > offset && text.len() + line.len() >= REPLY_CHARS {
                break;
            }
            text.extend(["\n", line]);
            end += 1;
        }
        Ok(format!("{}\n{text}{}", self.head, rest("Lines", offset, end, total)))
    }
}

fn check_offset(offset: usize, total: usize, unit: &str) -> Result<(), Fault> {
    if offset > 0 && offset >= total {
        return Err(format!("`offset` {offset} is past the end: there are {total} {unit}").into());
    }
    Ok(())
}

fn rest(unit: &str, offset: usize, end: usize, total: usize) -> String {
    if end == total {
        return String::new();
    }
    format!(
        "\n\n[{unit} {offset} to {end} of {total}. For more, repeat this call with offset={end}.]"
    )
}

fn start(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(at, _)| &text[..at])
}

/// A site's text as one line of bounded length.
pub fn brief(text: &str) -> String {
    let kept = start(text, 300);
    let line = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    if kept.len() < text.len() { line + "…" } else { line }
}
