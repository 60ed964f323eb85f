//! Recognises pages that stand in for the one asked for: redirects, challenges and script shells.
//!
//! Each test needs the page to show very little, so an article about these things is never one.

use sitesheaf_html::Tag;
use url::Url;

use crate::Absence;
use crate::landmarks::Landmarks;
use crate::text::visible_line;

// Sizes are bytes of visible text, white space aside.
const LARGEST_REDIRECT: u32 = 300;
const LARGEST_CHALLENGE: u32 = 1000;
const LARGEST_SHELL: u32 = 200;
/// A longer wait is a session's timeout or a slide show.
const LONGEST_REFRESH_SECS: f32 = 15.0;

const CHALLENGE_TITLES: [&str; 12] = [
    "just a moment",
    "attention required",
    "access denied",
    "access to this page has been denied",
    "are you a robot",
    "are you a human",
    "robot or human",
    "robot check",
    "human verification",
    "pardon our interruption",
    "security checkpoint",
    "making sure you're not a bot",
];
const CHALLENGE_PHRASES: [&str; 14] = [
    "checking your browser",
    "checking if the site connection is secure",
    "verify you are human",
    "verifying you are human",
    "verify that you are human",
    "verify you are a human",
    "confirm you are a human",
    "not a robot",
    "enable javascript and cookies to continue",
    "you have been blocked",
    "unusual traffic from your",
    "complete the security check",
    "request unsuccessful. incapsula",
    "the requested url was rejected",
];
/// What a page with a suspect title goes on to say.
const CHALLENGE_WORDS: [&str; 9] = [
    "captcha",
    "human",
    " bot",
    "robot",
    "browser",
    "blocked",
    "ray id",
    "reference #",
    "javascript",
];
/// Found in the scripts of challenge pages, and not in those that ordinary pages load.
const CHALLENGE_CODE: [&str; 4] =
    ["_cf_chl_opt", "captcha-delivery.com", "px-captcha", "gokuProps"];
const SHELL_PHRASES: [&str; 7] = [
    "enable javascript",
    "javascript is required",
    "requires javascript",
    "javascript is disabled",
    "javascript enabled",
    "loading...",
    "loading…",
];
/// The elements that front-end frameworks render into.
const MOUNT_IDS: [&str; 6] = ["root", "app", "__next", "__nuxt", "___gatsby", "svelte"];

fn shown_text(page: &Landmarks) -> String {
    visible_line(page.document, page.document.body(), 20_000).to_lowercase()
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Why the page is not the one asked for. `shown` is the size of its visible text.
pub fn stand_in(page: &Landmarks, title: &str, shown: u32) -> Option<Absence> {
    if shown <= LARGEST_CHALLENGE && is_challenge(page, title, shown) {
        return Some(Absence::Challenge);
    }
    let target = (shown <= LARGEST_REDIRECT).then(|| refresh_target(page))??;
    Some(Absence::Refresh(target.into()))
}

fn is_challenge(page: &Landmarks, title: &str, shown: u32) -> bool {
    let (text, title) = (shown_text(page), title.to_lowercase());
    let is_tiny = shown <= LARGEST_SHELL;
    let lead = title.split(['|', '.', '!', '?', '…']).next().unwrap_or_default().trim();
    let suspect_title = CHALLENGE_TITLES.contains(&lead);
    let phrases = CHALLENGE_PHRASES.iter().filter(|phrase| text.contains(*phrase)).count();
    suspect_title && (shown == 0 || phrases > 0 || mentions(&text, &CHALLENGE_WORDS))
        || phrases > usize::from(!is_tiny)
        || is_tiny && page.scripts().any(|(_, code)| mentions(&code, &CHALLENGE_CODE))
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
    if shown > LARGEST_SHELL || !page.scripts().any(|(kind, _)| runs(&kind)) {
        return false;
    }
    let document = page.document;
    let nodes = || document.descendants(document.body());
    if shown == 0 {
        return !nodes().any(|node| document.tag(node) == Tag::Img && is_content_image(page, node));
    }
    let text = shown_text(page);
    let has_prose =
        nodes().any(|node| matches!(document.tag(node), Tag::P | Tag::Pre | Tag::Table));
    let is_mount = |node| {
        document.attr(node, "id").is_some_and(|id| MOUNT_IDS.contains(&&*id))
            && document
                .children(node)
                .all(|child| !document.is_element(child) && document.text(child).trim().is_empty())
    };
    text == "loading" || mentions(&text, &SHELL_PHRASES) || !has_prose && nodes().any(is_mount)
}

/// A page may be one described picture; spinners and tracking pixels have no description.
fn is_content_image(page: &Landmarks, image: sitesheaf_html::NodeId) -> bool {
    page.document.attr(image, "alt").is_some_and(|alt| alt.split_whitespace().count() > 2)
}
