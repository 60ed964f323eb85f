//! Tells by its words whether a block holds a price, a stock line or a warning.
//!
//! Every page of a job comes through here, so the text is read once, against a table of the first
//! four bytes of each phrase.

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
        "품절",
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

#[rustfmt::skip]
const CURRENCIES: &[&str] = &[
    "AED", "ARS", "AUD", "BDT", "BGN", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK", "EGP",
    "EUR", "GBP", "HKD", "HUF", "IDR", "ILS", "INR", "ISK", "JPY", "KES", "KRW", "KWD", "MAD", "MXN",
    "MYR", "NGN", "NOK", "NZD", "PEN", "PKR", "PLN", "QAR", "RMB", "RON", "RSD", "RUB", "SAR", "SEK",
    "SGD", "THB", "TRY", "TWD", "UAH", "USD", "VND", "ZAR", "TL", "RM", "Rp", "Rs", "Fr", "Ft", "kr",
    "Kr", "zł", "Kč", "lei", "лв", "руб", "рублей", "грн", "đ", "euro", "euros", "Euro", "dollar",
    "dollars", "cents", "pounds", "yen", "yuan", "rupees", "pesos", "reais", "francs", "ريال", "درهم",
];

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

/// `words` is Markdown without link targets.
pub fn is_vital(words: &str) -> bool {
    let bytes = words.as_bytes();
    // These folds have no early exit, so that they compile to vector instructions.
    let has_digit = bytes.iter().fold(false, |any, byte| any | byte.is_ascii_digit());
    (has_digit && has_price(words))
        || (!words.is_ascii() && words.contains(['⚠', '☠', '☢', '☣', '⛔', '🚨']))
        || bytes.array_windows().enumerate().any(|(at, &four)| {
            let groups = STARTS[slot(four)];
            groups != 0 && has_phrase_at(words, at, groups)
        })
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
    let mut named = PHRASES.iter().enumerate().filter(|(group, _)| groups & (1 << group) != 0);
    named.any(|(_, (counts, phrases))| {
        phrases.iter().any(|phrase| match rest.split_at_checked(phrase.len()) {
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

fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20cf}' | '฿' | '֏' | '৳' | '﷼' | '＄' | '￠'..='￦')
        || matches!(c, '円' | '元' | '圓' | '원' | '万')
}

/// A currency's sign or name on either side of a number.
fn has_price(words: &str) -> bool {
    const TAGS: [&str; 4] = ["</sup>", "</strong>", "<strong>", "<sup>"];
    let is_filler = |c| matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '*' | '.' | ',' | '-' | '–');
    let is_other = |c: char| !c.is_alphabetic();
    let is_name = |word: Option<&str>| word.is_some_and(|word| CURRENCIES.contains(&word));
    let mut pieces = words.split(|c: char| c.is_ascii_digit()).filter(|piece| !piece.is_empty());
    pieces.any(|piece| {
        let range = piece.as_bytes().as_ptr_range();
        let whole = words.as_bytes().as_ptr_range();
        let (after, before) =
            (piece.trim_start_matches(is_filler), piece.trim_end_matches(is_filler));
        // Shops raise or embolden the sign.
        let after = TAGS.iter().fold(after, |text, tag| text.trim_start_matches(tag));
        let before = TAGS.iter().fold(before, |text, tag| text.trim_end_matches(tag));
        (range.start != whole.start
            && (after.starts_with(is_currency_sign) || is_name(after.split(is_other).next())))
            || (range.end != whole.end
                && (before.ends_with(is_currency_sign) || is_name(before.rsplit(is_other).next())))
    })
}
