//! Recognises pages that stand in for the one asked for: redirects, challenges and script shells.
//!
//! Each test needs the page to show very little, so an article about these things is never one.

use sitesheaf_html::{Document, Edge, NodeId, Tag};
use sitesheaf_markdown::is_invisible;
use url::Url;

use crate::Absence;
use crate::content::is_frame;
use crate::landmarks::Landmarks;
use crate::text::visible_line;

// Sizes are bytes of visible text, white space aside.
const LARGEST_REDIRECT: u32 = 300;
const LARGEST_CHALLENGE: u32 = 1000;
const LARGEST_SHELL: u32 = 200;
/// For a shell that comes with its menus and footer.
const LARGEST_FRAME: u32 = 1500;
const LONGEST_NAME: usize = 32;
/// A longer wait is a session's timeout or a slide show.
const LONGEST_REFRESH_SECS: f32 = 15.0;

#[rustfmt::skip]
const CHALLENGE_TITLES: &[&str] = &[
    "just a moment", "one moment, please", "attention required", "access denied", "request rejected",
    "access to this page has been denied", "are you a robot", "are you a human", "robot or human",
    "robot check", "human verification", "bot verification", "client challenge",
    "pardon our interruption", "security checkpoint", "making sure you're not a bot",
];
#[rustfmt::skip]
const CHALLENGE_PHRASES: &[&str] = &[
    "checking your browser", "checking if the site connection is secure", "verify you are human",
    "verifying you are human", "verify that you are human", "verify you are a human",
    "confirm you are a human", "sure you're not a robot", "you're not a robot by",
    "enter the characters you see", "enable javascript and cookies to continue",
    "you have been blocked", "unusual traffic from your", "complete the security check",
    "request unsuccessful. incapsula", "the requested url was rejected", "verifying your browser",
    "your request is being verified", "cloudflare ray id",
];
/// What a page with a suspect title goes on to say.
#[rustfmt::skip]
const CHALLENGE_SIGNS: &[&str] = &[
    "ray id", "reference #", "support id", "block reason", "your ip", "press & hold", "press and hold",
    "you were a bot", "automation tools", "ad blocker", "enable javascript", "loading...",
];
/// Found in the scripts of challenge pages, and not in those that ordinary pages load.
const CHALLENGE_CODE: [&str; 4] =
    ["_cf_chl_opt", "geo.captcha-delivery.com", "px-captcha", "gokuProps"];
/// The elements that front-end frameworks render into.
#[rustfmt::skip]
const MOUNT_IDS: &[&str] = &[
    "root", "app", "__next", "__nuxt", "___gatsby", "svelte", "q-app", "main", "content", "container",
    "application", "mount", "react-root", "app-root", "view", "results",
];
#[rustfmt::skip]
const LOADING: &[&str] = &[
    "loading", "wird geladen", "lädt", "laden.", "laden…", "chargement", "cargando", "caricamento",
    "carregando", "ładowanie", "загрузка", "読み込み中", "加载中", "正在加载", "로딩",
];
#[rustfmt::skip]
const REDIRECTING: &[&str] = &[
    "you are not redirected", "you are being redirected", "you will be redirected",
    "you should be redirected",
];

fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Why the page is not the one asked for. `shown` is the size of its visible text.
pub fn stand_in(page: &Landmarks, title: &str, shown: u32) -> Option<Absence> {
    if is_challenge(page, title, shown) {
        return Some(Absence::Challenge);
    }
    let target = (shown <= LARGEST_REDIRECT).then(|| refresh_target(page))??;
    let is_check = shown == 0
        && target.path().starts_with("/.well-known/")
        && target.path().contains("captcha");
    Some(if is_check { Absence::Challenge } else { Absence::Refresh(target.into()) })
}

fn is_challenge(page: &Landmarks, title: &str, shown: u32) -> bool {
    let document = page.document;
    let is_puzzle =
        |script| document.attr(script, "id").is_some_and(|id| id.ends_with("_challenge"));
    if shown > LARGEST_CHALLENGE {
        return shown <= 4 * LARGEST_CHALLENGE
            && page.all(Tag::Script).any(is_puzzle)
            && is_suspect(title);
    }
    let is_tiny = shown <= LARGEST_SHELL;
    // Only the first of these is never named by a script that guards an ordinary page.
    let code = &CHALLENGE_CODE[..if is_tiny { CHALLENGE_CODE.len() } else { 1 }];
    if page.scripts().any(|(_, script)| mentions(&script, code)) {
        return true;
    }
    let mut nodes = document.descendants(document.body());
    if nodes.clone().any(|node| is_sites_own(document, node)) {
        return false;
    }
    let text = visible_line(document, document.body(), 20_000).to_lowercase().replace('’', "'");
    // A page about these phrases quotes them.
    let is_said = |phrase: &&&str| {
        text.find(*phrase).is_some_and(|at| !text[..at].ends_with(['"', '“', '‘', '\'', '«']))
    };
    let phrases = CHALLENGE_PHRASES.iter().filter(is_said).count();
    let is_widget = |node| match document.tag(node) {
        Tag::Iframe => {
            shown == 0 && mentions(&document.text_content(node).to_lowercase(), CHALLENGE_PHRASES)
        }
        _ => document
            .classes(node)
            .any(|c| matches!(c, "g-recaptcha" | "h-captcha" | "cf-turnstile")),
    };
    match is_suspect(title) {
        true => {
            shown == 0 || phrases > 0 || mentions(&text, CHALLENGE_SIGNS) || nodes.any(is_widget)
        }
        false => phrases > usize::from(!is_tiny) || (shown == 0 && nodes.any(is_widget)),
    }
}

/// The title, or one of its ends, is one that challenge pages have.
fn is_suspect(title: &str) -> bool {
    let title = title.to_lowercase();
    let lead = title.split(['|', '.', '!', '?', '…']).next().unwrap_or_default().trim();
    CHALLENGE_TITLES.iter().any(|known| lead.ends_with(known))
}

/// A challenge comes from in front of the site, and has none of its menus, articles or forms.
fn is_sites_own(document: &Document, node: NodeId) -> bool {
    match document.tag(node) {
        Tag::Nav | Tag::Article | Tag::Blockquote => true,
        Tag::Textarea => !document.attr(node, "name").is_some_and(|name| name.contains("captcha")),
        Tag::Input => matches!(document.attr(node, "type").as_deref(), Some("email" | "password")),
        _ => false,
    }
}

/// Where a `<meta http-equiv=refresh>` sends the reader, if that is another page.
pub fn refresh_target(page: &Landmarks) -> Option<Url> {
    let (_, meta) = page.metas().find(|(key, _)| key.eq_ignore_ascii_case("refresh"))?;
    let content = page.content(meta)?;
    let (delay, rest) = content.split_once([';', ',', ' '])?;
    delay.parse().ok().filter(|delay: &f32| *delay <= LONGEST_REFRESH_SECS)?;
    let rest = rest.trim_start_matches([';', ',', ' ']);
    let named = rest.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
    let target = named.map_or(rest, |(_, target)| target.trim());
    let target = match target.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(&target[..1]).next()?,
        None => target,
    };
    let mut url = page.resolve(target)?;
    url.set_fragment(None);
    (Some(&url) != page.address.as_ref()).then_some(url)
}

/// Whether the page has scripts, and shows nothing but a placeholder for what they will render.
pub fn is_script_shell(page: &Landmarks, shown: u32) -> bool {
    let runs = |kind: &str| kind.is_empty() || kind == "module" || kind.ends_with("javascript");
    let document = page.document;
    let has_scripts = || {
        page.scripts().any(|(kind, _)| runs(&kind))
            || document.attr(document.body(), "onload").is_some_and(|it| it.contains("location"))
    };
    if shown > LARGEST_FRAME || !has_scripts() {
        return false;
    }
    let nodes = || document.descendants(document.body());
    let has_picture =
        || nodes().any(|node| document.tag(node) == Tag::Img && is_content_image(page, node));
    if shown == 0 {
        return !has_picture();
    }
    let is_mount = |node| {
        (matches!(document.name(node), "app-root" | "main")
            || document.attr(node, "id").is_some_and(|id| MOUNT_IDS.contains(&&*id)))
            && document
                .children(node)
                .all(|child| !document.is_element(child) && document.text(child).trim().is_empty())
    };
    only_placeholders(document)
        .is_some_and(|has_any| (has_any && shown <= LARGEST_SHELL) || nodes().any(is_mount))
        && !has_picture()
}

/// Nothing if the page says something of its own, outside its menus and beyond a name. Otherwise,
/// whether it asks the reader to wait or to turn scripts on.
fn only_placeholders(document: &Document) -> Option<bool> {
    let (mut line, mut own, mut has_any) = (String::new(), 0, false);
    let mut walk = document.walk(document.body());
    while let Some(edge @ (Edge::Open(node) | Edge::Close(node))) = walk.next() {
        let tag = document.tag(node);
        if tag.is_block() && !line.is_empty() {
            let words = std::mem::take(&mut line).trim().to_lowercase();
            let is_prose = matches!(tag, Tag::P | Tag::Li | Tag::Td) && edge == Edge::Close(node);
            if is_placeholder(&words) {
                has_any |= !words.starts_with("skip");
            } else if is_prose && !words.is_empty() {
                return None;
            } else {
                own += words.len();
            }
        }
        if own > LONGEST_NAME || matches!(tag, Tag::Pre | Tag::Code) {
            return None;
        } else if edge == Edge::Open(node) {
            line.push_str(document.text(node));
            if matches!(tag, Tag::Nav | Tag::Footer)
                || is_invisible(document, node)
                || tag.is_block() && is_frame(document, node)
                || document.attr(node, "id").is_some_and(|id| id == "blazor-error-ui")
            {
                has_any |= tag == Tag::Noscript;
                walk.skip_subtree();
            }
        }
    }
    Some(has_any)
}

fn is_placeholder(line: &str) -> bool {
    let asks = ["enable", "require", "disabled", "need", "turn on", "activ", "aktiv"];
    let loads = (line.ends_with('…') || line.ends_with("..."))
        && LOADING.iter().any(|word| line.starts_with(word));
    let waits = ["please wait", "redirecting"].iter().any(|start| line.starts_with(start))
        || mentions(line, REDIRECTING);
    let is_unfilled = line.starts_with("{{") && line.ends_with("}}");
    line == "loading"
        || is_unfilled
        || (line.len() <= 100 && waits)
        || (line.len() <= 40 && (loads || line.starts_with("skip to ")))
        || (line.contains("javascript") && mentions(line, &asks))
}

/// A page may be one described picture; spinners and tracking pixels have no description.
fn is_content_image(page: &Landmarks, image: NodeId) -> bool {
    page.document.attr(image, "alt").is_some_and(|alt| alt.split_whitespace().count() > 2)
}
