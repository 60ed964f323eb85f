//! The language of a code block, from the block, its code or its wrappers.

use std::borrow::Cow;

use sitesheaf_html::{Document, NodeId, Tag};

use crate::tree::{elements, near};

/// Names that are taken for a language with no prefix to say so.
#[rustfmt::skip]
const KNOWN: &[&str] = &[
    "bash", "c", "clojure", "console", "cpp", "csharp", "css", "dart", "diff", "dockerfile",
    "elixir", "erlang", "go", "graphql", "haskell", "html", "ini", "java", "javascript", "js",
    "json", "jsx", "julia", "kotlin", "lean", "lua", "markdown", "mermaid", "ocaml", "perl", "php",
    "powershell", "python", "r", "ruby", "rust", "scala", "scss", "sh", "shell", "sql", "swift",
    "toml", "ts", "tsx", "typescript", "xml", "yaml", "zig", "zsh",
];

/// Empty where none is named. `header` is a bar inside the block, which may show the name.
pub fn of(document: &Document, block: NodeId, header: Option<NodeId>) -> Cow<'_, str> {
    let wraps = |&node: &NodeId| {
        use Tag::*;
        matches!(document.tag(node), Div | Figure | Code | Span | Td | Tr | Tbody | Table)
            && elements(document, node).nth(4).is_none()
    };
    let own = near(document, block, Tag::Code).into_iter().chain([block]);
    let wrappers = document.ancestors(block).take(7).take_while(wraps);
    let mut holders = own.map(|node| (node, true)).chain(wrappers.map(|node| (node, false)));
    let shown = || {
        let texts = document.descendants(header?).take(32).map(|node| document.text(node).trim());
        texts.into_iter().find_map(known).map(Cow::Borrowed)
    };
    let fits = |name: &Cow<str>| {
        let odd = |c: char| c.is_whitespace() || c.is_control() || "`\\&<>\"".contains(c);
        name.len() <= 32
            && !name.contains(odd)
            && !matches!(&**name, "none" | "default" | "undefined" | "auto" | "plain")
    };
    let named = holders.find_map(|(node, is_own)| named(document, node, is_own));
    named.or_else(shown).filter(fits).unwrap_or_default()
}

fn known(name: &str) -> Option<&'static str> {
    KNOWN.iter().copied().find(|known| known.eq_ignore_ascii_case(name))
}

fn named(document: &Document, node: NodeId, is_own: bool) -> Option<Cow<'_, str>> {
    let mut classes = "";
    for (name, value) in document.raw_attrs(node).filter(|(_, value)| !value.is_empty()) {
        match name {
            "data-lang"
            | "data-language"
            | "data-code-language"
            | "data-enlighter-language"
            | "data-code-wrap"
            | "language" => return document.attr(node, name),
            "lang" | "data-tagsearch-lang" if known(value).is_some() => {
                return known(value).map(Cow::Borrowed);
            }
            "class" => classes = value,
            _ => {}
        }
    }
    if let Some((_, after)) = classes.contains(':').then(|| classes.split_once("brush:")).flatten()
    {
        return after.trim_start().split([' ', ';']).next().map(Cow::Borrowed);
    }
    let words = || classes.split_ascii_whitespace();
    let prefixed = words().find_map(|class| {
        let class = class.strip_prefix("mw-highlight-").unwrap_or(class);
        let (prefix, name) = class.split_once(['-', ':'])?;
        // TextMate's scopes, such as `source-shell` and `text-html-basic`.
        let scope =
            name.strip_prefix("source-").or_else(|| name.strip_prefix("text-")?.split('-').next());
        let name = scope.unwrap_or(name);
        let is_language = match prefix {
            "language" | "lang" => is_own || name.len() > 2 || known(name).is_some(),
            "highlight" => !matches!(name, "wrap" | "wrapper" | "container" | "code" | "block"),
            "src" | "sourceCode" => known(name).is_some(),
            _ => false,
        };
        is_language.then_some(name)
    });
    let highlights = || words().any(|class| class.contains("highlight") || class == "sourceCode");
    let bare = || words().find_map(known).filter(|_| is_own || highlights());
    let second = || classes.strip_prefix("sourceCode ").filter(|name| !name.contains(' '));
    prefixed.or_else(bare).or_else(second).map(Cow::Borrowed)
}
