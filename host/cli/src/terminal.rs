//! Writing to a terminal that scraped text must not be able to drive.

use std::fmt::Display;
use std::io::{self, Write};

/// One line, with control characters shown as escapes.
pub fn inert(text: impl Display) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut line = String::new();
    for c in text.to_string().chars() {
        if steers(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// A line on standard error. If that is closed, there is nobody to tell.
pub fn say(text: impl Display) {
    let _ = io::stderr().write_all((inert(text) + "\n").as_bytes());
}

/// A reader such as `head` has had enough, which is no error.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
