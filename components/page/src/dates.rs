//! Rewrites dates as ISO 8601 where their spelling leaves no doubt.

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// `03/04/2024` stays as it is, since it may be March or April.
pub fn normalise(text: String) -> String {
    year_first(&text).or_else(|| with_month_name(&text)).unwrap_or(text)
}

/// The first date in a short line such as `Posted on April 13, 2023 by Ann`, without any time.
pub fn within(line: &str) -> Option<String> {
    // Most lines have no year.
    line.as_bytes().array_windows::<4>().find(|four| four.iter().all(u8::is_ascii_digit))?;
    let words: Vec<_> = line
        .split(|c: char| c.is_whitespace() || ",|".contains(c))
        .filter(|w| !w.is_empty())
        .collect();
    let named = || words.windows(3).find_map(|three| with_month_name(&three.join(" ")));
    words.iter().find_map(|word| year_first(word)).or_else(named)
}

fn iso(year: &str, month: usize, day: &str) -> Option<String> {
    let day: u8 = day.parse().ok()?;
    let is_year = year.len() == 4 && year.bytes().all(|byte| byte.is_ascii_digit());
    let is_valid = is_year && (1..=12).contains(&month) && (1..=31).contains(&day);
    is_valid.then(|| format!("{year}-{month:02}-{day:02}"))
}

/// `2024/3/4`, or `2024-03-04 10:00:00 +0100`.
fn year_first(text: &str) -> Option<String> {
    let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, ""));
    let parts: Vec<_> = date.split(['-', '/', '.']).collect();
    let [year, month, day] = parts[..] else { return None };
    let date = iso(year, month.parse().ok()?, day)?;
    with_time(date, time)
}

/// `March 4th, 2024`, `4 Mar 2024`, or `Mon, 04 Mar 2024 10:00:00 GMT`.
fn with_month_name(text: &str) -> Option<String> {
    let month_of = |word: &str| {
        let word = word.trim_end_matches('.').to_ascii_lowercase();
        MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(&word))
    };
    let mut words: Vec<_> = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    if words.first()?.chars().all(char::is_alphabetic) && month_of(words[0]).is_none() {
        words.remove(0);
    }
    let [first, second, year, time @ ..] = &words[..] else { return None };
    let (month, day) = month_of(first).zip(Some(second)).or(month_of(second).zip(Some(first)))?;
    with_time(iso(year, month + 1, day.trim_end_matches(char::is_alphabetic))?, &time.join(" "))
}

/// Nothing unless the time is on a 24-hour clock, with no zone or a numeric or universal one.
fn with_time(date: String, time: &str) -> Option<String> {
    if time.is_empty() {
        return Some(date);
    }
    let is_clock = |c: char| c.is_ascii_digit() || c == ':' || c == '.';
    let (clock, zone) = time.split_at(time.find(|c| !is_clock(c)).unwrap_or(time.len()));
    let zone = match zone.trim() {
        "" => String::new(),
        "Z" | "GMT" | "UTC" => "Z".into(),
        offset => {
            let digits = offset.strip_prefix(['+', '-'])?.replace(':', "");
            let number: u16 = digits.parse().ok().filter(|_| digits.len() == 4)?;
            format!("{}{:02}:{:02}", &offset[..1], number / 100, number % 100)
        }
    };
    (clock.find(':') == Some(2)).then(|| format!("{date}T{clock}{zone}"))
}
