//! Changes where a page's links lead, and nothing else in its Markdown.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr_iter;
use percent_encoding::percent_encode_byte;
use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

/// Parts of the names of parameters whose values are made for each answer.
const VOLATILE: [&str; 8] =
    ["nonce", "token", "csrf", "sess", "sid=", "signature", "ver=", "cache"];

/// `change` gets each link's destination without its fragment, and may give a new one.
pub fn rewrite<E>(
    markdown: &str,
    mut change: impl FnMut(&str) -> Result<Option<String>, E>,
) -> Result<Cow<'_, str>, E> {
    let (mut out, mut copied) = (String::new(), 0);
    let (mut open, mut text_end) = (None, 0);
    for (event, span) in super::events(markdown) {
        match event {
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                (open, text_end) = (Some((link_type, dest_url)), span.start);
            }
            Event::End(TagEnd::Link) => {
                let Some((kind, old)) = open.take() else { continue };
                let (place, fragment) = old.split_at(old.find('#').unwrap_or(old.len()));
                let Some(new) = change(place)? else { continue };
                let new = destination(&(new + fragment));
                if kind == LinkType::Autolink {
                    out += &markdown[copied..span.start];
                    // A bare `!` would make the link an image.
                    if out.strip_suffix('!').is_some_and(|before| !ends_in_escape(before)) {
                        out.insert(out.len() - 1, '\\');
                    }
                    out.extend(["[", &text(&old), "](", &new, ")"]);
                    copied = span.end;
                } else if let Some(gap) = markdown[text_end..span.end].find("](") {
                    let inside = text_end + gap + "](".len();
                    let old = written(&markdown[inside..span.end - 1]);
                    out.extend([&markdown[copied..inside + old.start], &new]);
                    copied = inside + old.end;
                }
            }
            _ => text_end = span.end,
        }
    }
    Ok(if copied == 0 { markdown.into() } else { (out + &markdown[copied..]).into() })
}

/// Where the destination is between a link's parentheses, which may also hold space and a title.
fn written(inside: &str) -> Range<usize> {
    let is_gap = |c| matches!(c, ' ' | '\t' | '\x0b' | '\x0c');
    let mut rest = inside.trim_start_matches(is_gap);
    if rest.starts_with(['\n', '\r']) {
        // In a quotation, the next line opens with its marks.
        rest = rest.trim_start_matches(|c| is_gap(c) || "\n\r>".contains(c));
    }
    let length = if rest.starts_with('<') {
        rest.match_indices('>').map(|(at, _)| at + 1).find(|end| !ends_in_escape(&rest[..end - 1]))
    } else {
        rest.find(|c| c <= ' ')
    };
    let start = inside.len() - rest.len();
    start..start + length.unwrap_or(rest.len())
}

/// Whether a backslash escapes what comes after `text`.
fn ends_in_escape(text: &str) -> bool {
    (text.len() - text.trim_end_matches('\\').len()) % 2 == 1
}

/// The pieces of Markdown between its links' destinations. It is quick and rough, for counting words.
pub fn without_targets(markdown: &str) -> impl Iterator<Item = &str> {
    // Each search goes on from the last, so a line of unclosed targets is read once.
    let mut from = 0;
    let targets = std::iter::from_fn(move || {
        let starts_target = |at: &usize| markdown[at + 1..].starts_with('(');
        let mut brackets = memchr_iter(b']', &markdown.as_bytes()[from..]).map(|at| from + at);
        let start = brackets.find(starts_target)?;
        from = start + markdown[start..].find([')', '\n'])?;
        Some(start..from)
    });
    around(markdown, targets)
}

/// The addresses of the pictures, found as roughly as [`without_targets`] finds links.
pub fn image_targets(markdown: &str) -> impl Iterator<Item = &str> {
    let marks = memchr_iter(b'!', markdown.as_bytes());
    let mut starts = marks.filter(|at| markdown[at + 1..].starts_with('[')).peekable();
    std::iter::from_fn(move || {
        Some(starts.next()?..starts.peek().copied().unwrap_or(markdown.len()))
    })
    .filter_map(|image| markdown[image].split_once("](")?.1.split([')', ' ', '\n']).next())
}

/// The pieces of Markdown that two fetches of one page share: all but the random values, such as
/// nonces, in its links' queries.
pub fn steady(markdown: &str) -> impl Iterator<Item = &str> {
    let volatile = memchr_iter(b'=', markdown.as_bytes()).filter_map(|at| {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let before = markdown[..at].trim_end_matches(is_word);
        let name = before
            .ends_with(['?', '&'])
            .then(|| markdown[before.len()..=at].to_ascii_lowercase())?;
        let value = markdown[at + 1..].split(|c| !is_word(c)).next()?;
        (VOLATILE.iter().any(|it| name.contains(it)) && looks_random(value))
            .then_some(at..at + 1 + value.len())
    });
    around(markdown, volatile)
}

/// What lies between the gaps, which are in order of their starts.
fn around(text: &str, gaps: impl Iterator<Item = Range<usize>>) -> impl Iterator<Item = &str> {
    gaps.chain(std::iter::once(text.len()..text.len())).scan(0, |from, gap| {
        let piece = text.get(*from..gap.start).unwrap_or_default();
        *from = gap.end.max(*from);
        Some(piece)
    })
}

/// Whether a value is more like a token than like a number or some words.
pub fn looks_random(value: &str) -> bool {
    let is_uuid =
        value.len() == 36 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
    is_uuid
        || value.len() >= 8
            && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && (is_mixed || value.len() >= 16)
}

/// A URL as the destination of a link.
pub fn destination(url: &str) -> String {
    let mut written = String::new();
    for c in escape(url, r"\()|").chars() {
        if c == ' ' || c.is_ascii_control() {
            written += percent_encode_byte(c as u8);
        } else {
            written.push(c);
        }
    }
    written
}

/// Plain text that stays plain inside a line of Markdown.
pub fn text(plain: &str) -> String {
    escape(plain, r"\[]<*_`|~$").replace("&#", r"\&#")
}

fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_destinations_of_links_change() {
        let before = "[a `](x)` ![i](http://s/a)](http://s/a#part \"T\") <http://s/a> [b](http://s/b)\n\n\
                      ```\n[c](http://s/a)\n```\n";
        let after =
            super::rewrite(before, |to| Ok::<_, ()>((to == "http://s/a").then(|| "a.md".into())));
        let expected = "[a `](x)` ![i](http://s/a)](a.md#part \"T\") [http://s/a](a.md) [b](http://s/b)\n\n\
                        ```\n[c](http://s/a)\n```\n";
        assert_eq!(after.unwrap(), expected);
    }

    #[test]
    fn a_link_stays_a_link_however_it_was_written() {
        for (before, after) in [
            ("Go!<http://s/a>", r"Go\![http://s/a](a.md)"),
            (r"Go\!<http://s/a>", r"Go\![http://s/a](a.md)"),
            ("[a](  b\n'T')", "[a](  a.md\n'T')"),
            ("[a](\x0cb)", "[a](\x0ca.md)"),
            ("> [a](\n> b)", "> [a](\n> a.md)"),
            (r"[a](<b\>c>)", "[a](a.md)"),
            ("[a](b#c&#10;d)", "[a](a.md#c%0Ad)"),
        ] {
            let changed = super::rewrite(before, |_| Ok::<_, ()>(Some("a.md".into())));
            assert_eq!(changed.unwrap(), after);
        }
    }

    #[test]
    fn a_line_of_unclosed_targets_is_one_target() {
        let line = format!("a{})b\n](", "](".repeat(500_000));
        assert_eq!(super::without_targets(&line).collect::<Vec<_>>(), ["a", ")b\n]("]);
    }
}
