//! Tells by its words whether a block holds a price, a stock line or a warning.
//!
//! Every page of a job comes through here, so the text is read once, against a table of the first
//! four bytes of each phrase.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Where a phrase counts. Phrases match in any ASCII case, and are at least four bytes long.
#[derive(Clone, Copy, PartialEq)]
enum Counts {
    Anywhere,
    /// As a title: first in its line, in capitals, or before a colon or an exclamation mark.
    AsTitle,
    /// In a line of a few words, since notices also say that something is available.
    Alone,
}

#[rustfmt::skip]
const PHRASES: [(Counts, &[&str]); 3] = [
    (Counts::Anywhere, &[
        "stock", "sold out", "backorder", "back-order", "back order", "pre-order", "preorder",
        "ships in", "ships within", "available to order", "available for order",
        "available for delivery", "available for pickup", "available online", "available in store",
        "item is unavailable", "price on request", "call for price",
        "auf lager", "lieferbar", "lieferzeit", "ausverkauft", "vorrätig", "épuisé", "Épuisé",
        "agotado", "existencias", "esaurito", "magazzino", "estoque", "esgotado", "voorraad",
        "uitverkocht", "i lager", "på lager", "magazynie", "skladem", "stokta", "наличии",
        "наявності", "在庫", "売り切れ", "品切れ", "有货", "缺货", "现货", "库存", "庫存", "售罄", "재고",
        "품절", "متوفر", "المخزون", "موجود در", "ناموجود", "במלאי", "המלאי", "स्टॉक", "απόθεμα",
        "ιαθέσιμο", "มีสินค้า", "สินค้าหมด", "stok", "còn hàng", "hết hàng", "raktáron", "készleten",
        "în stoc", "În stoc", "varastossa", "na sklade", "наличност",
    ]),
    (Counts::AsTitle, &[
        "warning", "caution", "danger", "hazard", "safety warning", "safety notice", "warnung",
        "warnhinweis", "achtung", "vorsicht", "gefahr", "avertissement", "attention",
        "mise en garde", "advertencia", "precaución", "peligro", "atención", "cuidado",
        "avvertenza", "avvertenze", "attenzione", "pericolo", "atenção", "advertência", "perigo",
        "waarschuwing", "let op", "gevaar", "varning", "advarsel", "varoitus", "ostrzeżenie",
        "uwaga", "varování", "uyarı", "dikkat", "peringatan", "cảnh báo", "Внимание", "ВНИМАНИЕ",
        "Предупреждение", "ПРЕДУПРЕЖДЕНИЕ", "Осторожно", "Опасно", "Увага", "警告", "注意", "危険",
        "危险", "危險", "경고", "주의", "위험", "تحذير", "אזהרה", "चेतावनी", "คำเตือน",
    ]),
    (Counts::Alone, &[
        "availab", "unavailable", "discontinued", "price", "left", "verfügbar", "disponib",
        "indisponi", "dostępn", "niedostępn", "preis", "prix", "precio", "prezzo", "preço", "Цена",
        "価格", "价格", "가격",
    ]),
];

/// The most words in a line for [`Counts::Alone`], and in a title.
const FEW_WORDS: usize = 4;

/// The table's place for four bytes, whatever their ASCII case.
const fn slot(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> 18) as usize
}

/// For each slot, a bit for each group of [`PHRASES`] that has a phrase there.
static STARTS: [u8; 1 << 14] = {
    let (mut table, mut group) = ([0; 1 << 14], 0);
    while group < PHRASES.len() {
        let mut phrases = PHRASES[group].1;
        while let [phrase, rest @ ..] = phrases {
            table[slot(*phrase.as_bytes().first_chunk().unwrap())] |= 1 << group;
            phrases = rest;
        }
        group += 1;
    }
    table
};

/// Of a longer line, which is prose, only the start and the commonest phrases are read.
const LONGEST_LINE: usize = 120;
const START_OF_LINE: usize = 24;
static IN_PROSE: LazyLock<[Finder; 2]> = LazyLock::new(|| ["stock", "WARNING"].map(Finder::new));

/// `words` is Markdown without link targets.
pub fn is_vital(words: &str) -> bool {
    let bytes = words.as_bytes();
    let is_phrase = |at: usize, four: [u8; 4]| match STARTS[slot(four)] {
        0 => false,
        groups => has_phrase_at(words, at, groups),
    };
    let mut start = 0;
    let in_line = |end: usize| {
        let from = std::mem::replace(&mut start, end + 1);
        let is_prose = end - from > LONGEST_LINE;
        let read = &bytes[from..if is_prose { from + START_OF_LINE } else { end }];
        let is_found = |finder: &Finder| {
            finder
                .find(&bytes[from..end])
                .is_some_and(|at| has_phrase_at(words, from + at, u8::MAX))
        };
        read.array_windows().enumerate().any(|(at, &four)| is_phrase(from + at, four))
            || (is_prose && IN_PROSE.iter().any(is_found))
    };
    let is_sign = |at| words[at..].starts_with(['⚠', '☠', '☢', '☣', '⛔', '🚨']);
    super::price::is_in(words)
        || memchr::memchr2_iter(0xe2, 0xf0, bytes).any(is_sign)
        || memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).any(in_line)
}

/// Whether a vital block only names what follows it. `leads` says that it is a heading or a label.
pub fn is_title(words: &str, leads: bool) -> bool {
    let count = words.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
    let is_value = words.contains(|c: char| c.is_ascii_digit()) || words.ends_with(['.', '。']);
    leads || (count <= 1 && words.len() <= 32 && !is_value)
}

#[cold]
fn has_phrase_at(words: &str, at: usize, groups: u8) -> bool {
    let Some((before, rest)) = words.split_at_checked(at) else { return false };
    if before.ends_with(|c: char| c.is_ascii_alphabetic()) && rest.as_bytes()[0].is_ascii() {
        return false;
    }
    let first = rest.as_bytes()[0] | 0x20;
    let mut named = PHRASES.iter().enumerate().filter(|(group, _)| groups & (1 << group) != 0);
    named.any(|(_, (counts, phrases))| {
        phrases.iter().any(|phrase| match rest.split_at_checked(phrase.len()) {
            _ if phrase.as_bytes()[0] | 0x20 != first => false,
            Some((found, after)) if found.eq_ignore_ascii_case(phrase) => {
                counts.holds(before, found, after)
            }
            _ => false,
        })
    })
}

impl Counts {
    fn holds(self, before: &str, found: &str, after: &str) -> bool {
        // A line can be as long as the page.
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(80))..];
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = &after[..after.floor_char_boundary(80)];
        let after = after.split('\n').next().unwrap_or_default();
        let ending = after.strip_prefix(['s', 'S']).unwrap_or(after);
        let ends_word = !ending.starts_with(|c: char| c.is_ascii_alphabetic());
        match self {
            Self::Anywhere => ends_word || !found.is_ascii() || found.contains("order"),
            Self::AsTitle => {
                ends_word
                    && (!before.contains(char::is_alphabetic)
                        || ending
                            .trim_start_matches(['*', ' '])
                            .starts_with([':', '!', '：', '！'])
                        || found.bytes().all(|byte| byte.is_ascii_uppercase()))
            }
            Self::Alone => {
                let words = before.split_whitespace().chain(after.split_whitespace());
                let count = words.filter(|word| word.contains(char::is_alphabetic)).count();
                let is_field = !before.contains(char::is_alphabetic)
                    && after.split(' ').next().is_some_and(|word| word.contains([':', '：']));
                let is_counted = before.trim_end().ends_with(|c: char| c.is_ascii_digit());
                is_field || is_counted || (count < FEW_WORDS && !found.eq_ignore_ascii_case("left"))
            }
        }
    }
}
