//! Real manuals and articles, none of which is training data.

use std::fs::read_to_string;

use super::*;

/// Each page, something from the very end of its content, and something from its frame.
#[rustfmt::skip]
const PAGES: [(&str, &str, &str, &str); 10] = [
    ("pages-packaged", "mdbook-book-operators.html", "Collection indexing pretending", "Keyboard shortcuts"),
    ("pages-packaged", "rustdoc-std-fmt.html", "The type returned by formatter methods", "Skip to main content"),
    ("pages-packaged", "sphinx-mpmath-integration.html", "get_nodes", "Quick search"),
    ("pages-packaged", "sphinx-python-stdtypes.html", "Recommended configuration", "Report a Bug"),
    ("pages-packaged", "sphinx-python-struct.html", "The calculated size of the struct", "Report a Bug"),
    ("pages-readability", "google-sre-book-1/source.html", "Over the long haul", "Eliminating Toil"),
    ("pages-readability", "keep-tabular-data/source.html", "let us know what you think", "Terms of Service"),
    ("pages-readability", "v8-blog/source.html", "as always help is welcome", "Show navigation"),
    ("pages-readability", "wikipedia-3/source.html", "Rayleigh quotient", "Privacy policy"),
    ("pages-readability", "wikipedia-4/source.html", "Groundhog Day", "Privacy policy"),
];

fn pages() -> impl Iterator<Item = (&'static str, String, &'static str, &'static str)> {
    let read = |set, name| read_to_string(data::folder(set).join(name)).unwrap();
    PAGES.into_iter().map(move |(set, name, last, frame)| (name, read(set, name), last, frame))
}

#[test]
#[ignore = "needs the public test files"]
fn documents_come_to_their_end_with_all_their_code() {
    for (name, html, last, frame) in pages() {
        let found = markdown(&html);
        assert!(found.contains(last), "{name} lacks {last}");
        assert!(html.contains(frame) && !found.contains(frame), "{name} has {frame}");
        let fences = found.lines().filter(|line| line.contains("```")).count();
        assert!(fences / 2 >= html.matches("<pre").count(), "{name} has {fences} fences");
    }
}

#[test]
#[ignore = "needs the public test files"]
fn no_code_formula_or_table_row_of_the_fixtures_is_lost() {
    let files = data::folder("pages-defuddle").read_dir().unwrap().map(|file| file.unwrap().path());
    let pages: Vec<_> = files.filter(|path| path.extension() == Some("html".as_ref())).collect();
    assert!(pages.len() > 50);
    let marks = |text: String| ["```", "$", "\n|"].map(|mark| text.matches(mark).count());
    let loses = |path: &&_| {
        let html = read_to_string(path).unwrap();
        marks(markdown(&html)) != marks(written(&html, true))
    };
    let losing: Vec<_> = pages.iter().filter(loses).collect();
    assert!(losing.is_empty(), "{losing:#?}");
}

/// The page with the ASCII letters of its text respelt, and without spaces if the script has none.
fn respell(html: &str, first_letter: char, letters_to_a_sign: usize) -> String {
    let (mut closer, mut count) = (None, 0);
    let respelt = html.chars().filter_map(|c| {
        match (closer, c) {
            (Some(end), _) if c == end || end == ';' && !c.is_alphanumeric() && c != '#' => {
                closer = (c == '<').then_some('>');
            }
            (Some(_), _) => {}
            (None, '<') => closer = Some('>'),
            (None, '&') => closer = Some(';'),
            (None, ' ') if letters_to_a_sign > 1 => return None,
            (None, 'a'..='z' | 'A'..='Z') => {
                count += 1;
                let sign = char::from_u32(first_letter as u32 + c as u32 % 32);
                return sign.filter(|_| count % letters_to_a_sign == 0);
            }
            _ => {}
        }
        Some(c)
    });
    respelt.collect()
}

#[test]
#[ignore = "needs the public test files"]
fn other_scripts_keep_as_much_as_english() {
    for (name, html, ..) in pages() {
        let lines = |html: &str| markdown(html).lines().count();
        let english = lines(&html);
        for (first_letter, letters_to_a_sign) in [('а', 1), ('ؠ', 1), ('ก', 1), ('一', 3)] {
            let other = lines(&respell(&html, first_letter, letters_to_a_sign));
            assert!(
                other.abs_diff(english) <= english / 10,
                "{name} in {first_letter}: {other} of {english}"
            );
        }
    }
}
