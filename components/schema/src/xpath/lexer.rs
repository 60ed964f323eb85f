//! Cuts an XPath into tokens. The parser tells operator names and `*` from name tests.

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    /// A name or a symbol.
    Word(&'a str),
    Literal(&'a str),
    Number(f64),
    End,
}

/// What is wrong, and at which byte.
pub type Fault = (String, usize);

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 21] = [
    "//", "::", "..", "!=", "<=", ">=", "/", ".", "(", ")", "[", "]", "@", ",", "|", "+", "-", "=",
    "<", ">", "*",
];

pub fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

pub fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Each token with its offset. The last is `End`.
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, usize)>, Fault> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches(is_space);
    while let Some(first) = rest.chars().next() {
        let at = text.len() - rest.len();
        let fault = |what: &str| (what.to_owned(), at);
        let run =
            |is_part: fn(char) -> bool| &rest[..rest.find(|c| !is_part(c)).unwrap_or(rest.len())];
        let digits = run(|c| c.is_ascii_digit() || c == '.');
        let (token, size) = if let Ok(number) = digits.parse() {
            (Token::Number(number), digits.len())
        } else if matches!(first, '"' | '\'') {
            let size = rest[1..].find(first).ok_or_else(|| fault("has an unclosed string"))?;
            (Token::Literal(&rest[1..=size]), size + 2)
        } else if starts_name(first) {
            let name = run(continues_name);
            (Token::Word(name), name.len())
        } else if let Some(symbol) = SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)) {
            (Token::Word(symbol), symbol.len())
        } else {
            return Err(fault(match first {
                '$' => "has a variable, and none is defined,",
                ':' => "has a namespace prefix, which `*[name()='a:b']` can stand for,",
                _ => "has an unexpected character",
            }));
        };
        tokens.push((token, at));
        rest = rest[size..].trim_start_matches(is_space);
    }
    tokens.push((Token::End, text.len()));
    Ok(tokens)
}
