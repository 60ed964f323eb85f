//! Finds a price in a block's words: a currency's sign or name on either side of a number.

/// Shops raise or embolden the sign.
const TAGS: [&str; 4] = ["</sup>", "</strong>", "<strong>", "<sup>"];
const LONGEST_NAME: usize = 8;
/// Names with marks in them, or that run on into the next word.
const SHORT_NAMES: [&str; 7] = ["ر.س", "د.إ", "ج.م", "د.ك", "ש\"ח", "ש״ח", "บาท"];

pub fn is_in(words: &str) -> bool {
    let (bytes, mut at) = (words.as_bytes(), 0);
    while let Some(start) = next_digit(bytes, at) {
        let is_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b',');
        at = start + bytes[start..].iter().take_while(is_number).count();
        if starts_with_currency(&words[at..]) || ends_with_currency(&words[..start]) {
            return true;
        }
    }
    has_eastern_price(words)
}

/// In the digits of Arabic, Persian, or a script of India or South-East Asia.
fn has_eastern_price(words: &str) -> bool {
    memchr::memchr3_iter(0xd9, 0xdb, 0xe0, words.as_bytes()).any(|at| {
        let (before, rest) = words.split_at(at);
        rest.strip_prefix(char::is_numeric)
            .is_some_and(|after| starts_with_currency(after) || ends_with_currency(before))
    })
}

fn next_digit(bytes: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    // Passes over eight bytes at a time, while none is within ten of `0`.
    while let Some(&eight) = bytes[at..].first_chunk()
        && let word = u64::from_le_bytes(eight) ^ (ONES * u64::from(b'0'))
        && word.wrapping_sub(ONES * 10) & !word & (ONES * 0x80) == 0
    {
        at += 8;
    }
    Some(at + bytes[at..].iter().position(u8::is_ascii_digit)?)
}

fn is_filler(c: char) -> bool {
    matches!(c, ' ' | '*' | '.' | '-' | '–')
}

fn starts_with_currency(text: &str) -> bool {
    let text = text.trim_start_matches(is_filler);
    let text = TAGS.iter().find_map(|tag| text.strip_prefix(tag)).unwrap_or(text);
    let letters = text.chars().take(LONGEST_NAME).take_while(|c| c.is_alphabetic());
    text.starts_with(is_sign)
        || SHORT_NAMES.iter().any(|name| text.starts_with(name))
        || is_name(&text[..letters.map(char::len_utf8).sum()])
}

fn ends_with_currency(text: &str) -> bool {
    let text = text.trim_end_matches(is_filler);
    let text = TAGS.iter().find_map(|tag| text.strip_suffix(tag)).unwrap_or(text);
    let letters = text.chars().rev().take(LONGEST_NAME).take_while(|c| c.is_alphabetic());
    text.ends_with(is_sign)
        || is_name(&text[text.len() - letters.map(char::len_utf8).sum::<usize>()..])
}

fn is_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20cf}' | '฿' | '֏' | '৳' | '﷼' | '＄')
        || matches!(c, '￠'..='￦' | '円' | '元' | '圓' | '원')
}

#[rustfmt::skip]
fn is_name(word: &str) -> bool {
    matches!(
        word,
        "AED" | "ARS" | "AUD" | "BDT" | "BGN" | "BRL" | "CAD" | "CHF" | "CLP" | "CNY"
            | "COP" | "CZK" | "DKK" | "EGP" | "EUR" | "GBP" | "HKD" | "HUF" | "IDR"
            | "ILS" | "INR" | "ISK" | "JPY" | "KES" | "KRW" | "KWD" | "MAD" | "MXN"
            | "MYR" | "NGN" | "NOK" | "NZD" | "PEN" | "PKR" | "PLN" | "QAR" | "RMB"
            | "RON" | "RSD" | "RUB" | "SAR" | "SEK" | "SGD" | "THB" | "TRY" | "TWD"
            | "UAH" | "USD" | "VND" | "ZAR" | "TL" | "RM" | "Rp" | "Rs" | "Fr" | "Ft"
            | "kr" | "Kr" | "zł" | "Kč" | "lei" | "лв" | "руб" | "рублей" | "грн" | "đ"
            | "euro" | "euros" | "Euro" | "dollar" | "dollars" | "cents" | "pounds"
            | "yen" | "yuan" | "rupees" | "pesos" | "reais" | "francs" | "ريال" | "درهم"
            | "ریال" | "تومان" | "جنيه" | "دينار" | "שקלים" | "ευρώ" | "đồng" | "forint"
    )
}
