//! File names that follow a URL's path, and are safe on Linux, macOS and Windows.

use icu_normalizer::ComposingNormalizerBorrowed;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::address::{self, bare};

const MAX_NAME_BYTES: usize = 80;
/// With the file's name, this leaves room for the output folder within Windows' 260 characters.
const MAX_FOLDERS_BYTES: usize = 110;
const PAGE_ENDINGS: [&str; 3] = [".html", ".htm", ".xhtml"];
/// A folder never ends like a file that a job writes.
const FILE_ENDINGS: [&str; 5] = [".md", ".txt", ".csv", ".json", ".jsonl"];
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];
const IN_LINKS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'%').add(b'#').add(b'(').add(b')').add(b'&').add(b'`').add(b'$');

/// Names for a page's file, best first, without end. Pages off `root_host` go under their host's name.
pub fn candidates(url: &Url, root_host: Option<&str>) -> impl Iterator<Item = String> {
    let host = Some(address::host(url)).filter(|host| Some(bare(host)) != root_host.map(bare));
    let (folders, last) = url.path().rsplit_once('/').unwrap_or_default();
    let mut path = String::new();
    for folder in host.into_iter().chain(folders.split('/')).filter(|it| !it.is_empty()) {
        let name = safe(folder);
        if path.len() + name.len() > MAX_FOLDERS_BYTES {
            break;
        }
        let like_a_file = FILE_ENDINGS.iter().any(|ending| fold(&name).ends_with(ending));
        path.extend([name.as_str(), if like_a_file { "_/" } else { "/" }]);
    }
    let stem = PAGE_ENDINGS.iter().find_map(|ending| last.strip_suffix(ending)).unwrap_or(last);
    let stem = if stem.is_empty() { "index" } else { stem };
    let route = url.fragment().map(|route| route.trim_start_matches(['!', '/']));
    path +=
        &safe(&[stem].into_iter().chain(url.query()).chain(route).collect::<Vec<_>>().join("_"));
    (0..).map(move |attempt| match attempt {
        0 => format!("{path}.md"),
        _ => {
            format!("{path}-{:08x}.md", xxh3_64_with_seed(url.as_str().as_bytes(), attempt) as u32)
        }
    })
}

/// One file name for a URL, which no other URL gets.
pub fn flat(url: &Url, ending: &str) -> String {
    let words = url[url::Position::BeforeHost..].split(|c: char| !c.is_ascii_alphanumeric());
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    format!(
        "{name:.MAX_NAME_BYTES$}-{:016x}.{ending}",
        xxh3_64_with_seed(url.as_str().as_bytes(), 0)
    )
}

/// Two names with one fold are one file on some file system.
pub fn fold(name: &str) -> String {
    let folded = name.to_uppercase().to_lowercase();
    ComposingNormalizerBorrowed::new_nfc().normalize(&folded).into_owned()
}

fn safe(segment: &str) -> String {
    let unsafe_anywhere = |c: char| {
        c.is_control()
            || r#"<>:"/\|?*~"#.contains(c)
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut name = percent_decode_str(segment).decode_utf8_lossy().replace(unsafe_anywhere, "_");
    name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
    if name.ends_with(['.', ' ']) {
        name.push('_');
    }
    let stem = fold(name.split('.').next().unwrap_or_default().trim_end());
    let port = ["com", "lpt"].iter().find_map(|kind| stem.strip_prefix(kind));
    let is_port =
        port.is_some_and(|it| it.chars().count() == 1 && it.chars().all(char::is_numeric));
    if is_port || DEVICES.contains(&&*stem) || name.starts_with(['.', '-', ' ']) {
        name.insert(0, '_');
    }
    name
}

/// The link from one file to another.
pub fn link(from: &str, to: &str) -> String {
    let shared = from.split_inclusive('/').zip(to.split_inclusive('/'));
    let shared: usize =
        shared.take_while(|(a, b)| a == b && a.ends_with('/')).map(|(a, _)| a.len()).sum();
    let up = "../".repeat(from[shared..].matches('/').count());
    up + &utf8_percent_encode(&to[shared..], IN_LINKS).to_string()
}

/// The file that [`link`] points to.
pub fn target(from: &str, link: &str) -> String {
    let name = link.trim_start_matches("../");
    let mut folders: Vec<_> = from.split_inclusive('/').collect();
    folders.truncate(folders.len().saturating_sub(1 + (link.len() - name.len()) / "../".len()));
    folders.concat() + &percent_decode_str(name).decode_utf8_lossy()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(path: &str) -> String {
        let url = Url::parse(&format!("https://a.example{path}")).unwrap();
        candidates(&url, Some("a.example")).next().unwrap()
    }

    #[test]
    fn names_follow_the_path_and_are_safe_everywhere() {
        for (path, expected) in [
            ("/", "index.md"),
            ("/docs/guide.html", "docs/guide.md"),
            ("/caf%C3%A9//list?page=2", "café/list_page=2.md"),
            ("/#/docs/start", "index_docs_start.md"),
            ("/..%2F..%2Fx", "_.._.._x.md"),
            ("/.sheaf/urls.txt/a.md/b", "_.sheaf/urls.txt_/a.md_/b.md"),
            ("/CON/com1.txt", "_CON/_com1.txt.md"),
            ("/end./a:b%00", "end._/a_b_.md"),
        ] {
            assert_eq!(name(path), expected);
        }
        assert!(name(&format!("/{}", "é".repeat(70)).repeat(50)).len() < 200);
        assert_eq!(fold("CAFE\u{301}"), fold("café"));
    }

    #[test]
    fn a_link_leads_to_its_target() {
        let files = ["a.md", "a/b.md", "a/b/c (1).md", "ab/é#%.md", "a/b/d.md"];
        for (from, to) in files.iter().flat_map(|from| files.map(|to| (from, to))) {
            assert_eq!(target(from, &link(from, to)), to);
        }
        assert_eq!(link("a/b/d.md", "a/b.md"), "../b.md");
    }
}
