//! Ranks texts against a query by BM25.

use icu_normalizer::ComposingNormalizerBorrowed;
use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

use crate::publish::links;

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// Keeps only the counts of the query's terms, and only for texts that have one.
pub struct Ranker<T> {
    terms: Vec<String>,
    texts: u64,
    total_length: u64,
    matches: Vec<Match<T>>,
}

struct Match<T> {
    item: T,
    length: u32,
    counts: Box<[u32]>,
}

impl<T> Ranker<T> {
    /// Gives nothing for a query with no words.
    pub fn new(query: &str) -> Option<Self> {
        let mut terms = Vec::new();
        each_term(query, |term| terms.push(term.to_owned()));
        terms.sort();
        terms.dedup();
        (!terms.is_empty()).then(|| Self { terms, texts: 0, total_length: 0, matches: Vec::new() })
    }

    pub fn add(&mut self, text: &str, item: impl FnOnce() -> T) {
        let (mut length, mut counts) = (0, vec![0; self.terms.len()].into_boxed_slice());
        each_term(text, |term| {
            length += 1;
            if let Some(at) = self.terms.iter().position(|it| it == term) {
                counts[at] += 1;
            }
        });
        self.texts += 1;
        self.total_length += u64::from(length);
        if counts.iter().any(|count| *count > 0) {
            self.matches.push(Match { item: item(), length, counts });
        }
    }

    /// JSON counts by its values, and not by its keys or the targets of its Markdown links.
    pub fn add_json(&mut self, value: &Value, item: impl FnOnce() -> T) {
        let mut words = String::new();
        gather(value, &mut words);
        self.add(&words, item);
    }

    /// The best first; among equals, the one added first.
    pub fn top(self, count: usize) -> Vec<(T, f64)> {
        let (texts, mean_length) =
            (self.texts as f64, self.total_length as f64 / self.texts as f64);
        let rarity = |term: usize| {
            let with = self.matches.iter().filter(|it| it.counts[term] > 0).count() as f64;
            ((texts - with + 0.5) / (with + 0.5)).ln_1p()
        };
        let rarities: Vec<_> = (0..self.terms.len()).map(rarity).collect();
        let score = |Match { item, length, counts }| {
            let damping = K1 * (1.0 - B + B * f64::from(length) / mean_length);
            let weight = |count: f64| count * (K1 + 1.0) / (count + damping);
            (
                item,
                counts
                    .iter()
                    .zip(&rarities)
                    .map(|(count, rarity)| weight(f64::from(*count)) * rarity)
                    .sum(),
            )
        };
        let mut scored: Vec<(T, f64)> = self.matches.into_iter().map(score).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored.truncate(count);
        scored
    }
}

fn gather(value: &Value, words: &mut String) {
    match value {
        Value::String(url) if url.starts_with("http") && !url.contains(' ') => {
            words.extend([&*percent_encoding::percent_decode_str(url).decode_utf8_lossy(), " "]);
        }
        Value::String(text) => {
            words.extend(links::without_targets(text).flat_map(|text| [text, " "]))
        }
        Value::Number(number) => *words += &format!("{number} "),
        Value::Array(items) => items.iter().for_each(|item| gather(item, words)),
        Value::Object(fields) => fields.values().for_each(|field| gather(field, words)),
        Value::Null | Value::Bool(_) => {}
    }
}

/// Words by Unicode's word breaks, folded, and parted at the marks inside names and URLs. Scripts that
/// are written without spaces give each character, and each pair of neighbours.
fn each_term(text: &str, mut each: impl FnMut(&str)) {
    let text = folded(text);
    let mut previous = 0..0;
    for (start, word) in text.unicode_word_indices() {
        if !word.starts_with(is_unspaced) {
            let is_number = word.starts_with(|c: char| c.is_ascii_digit())
                && word.ends_with(|c: char| c.is_ascii_digit());
            let parts = word.split(|c| !is_number && matches!(c, '.' | '_' | ':' | '\'' | '’'));
            parts.filter(|part| !part.is_empty()).for_each(&mut each);
            continue;
        }
        for (offset, character) in word.grapheme_indices(true) {
            let span = start + offset..start + offset + character.len();
            each(character);
            if previous.end == span.start && !previous.is_empty() {
                each(&text[previous.start..span.end]);
            }
            previous = span;
        }
    }
}

/// Without case, and without the marks that a query is typed without.
fn folded(text: &str) -> String {
    let text = ComposingNormalizerBorrowed::new_nfkc().normalize(text).to_lowercase();
    if text.is_ascii() {
        return text;
    }
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            'ß' => folded += "ss",
            // Persian joins a word's endings with it.
            '\u{200c}' => folded.push(' '),
            // The dot of `İ`, and the vowels of Hebrew and Arabic.
            '\u{307}'
            | '\u{591}'..='\u{5bd}'
            | '\u{5c1}'..='\u{5c2}'
            | '\u{640}'
            | '\u{64b}'..='\u{652}' => {}
            // Soft hyphens, and marks of direction.
            '\u{ad}'
            | '\u{200e}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {}
            _ => folded.push(c),
        }
    }
    folded
}

/// Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose words carry their particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}
