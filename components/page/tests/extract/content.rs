//! Choosing the main content.

use super::*;

fn paragraphs(count: usize) -> String {
    format!("<p>{PROSE}</p>").repeat(count)
}

#[test]
fn the_frame_goes_unless_the_full_page_is_wanted() {
    let html = format!(
        "<a class=skip-link href=#m>Skip</a><header><a href=/>Farm</a></header><nav>Menu</nav>\
         <div><h1>Barley</h1><p>{PROSE}</p><div class=share-buttons>Share</div></div>\
         <div id=cookieBanner>We use cookies.</div><aside>More</aside><footer>Legal</footer>"
    );
    assert_eq!(content(&html).unwrap(), format!("Barley\n\n{PROSE}\n"));
    let whole = extract(source(html), &Options { full_page: true, ..options() }).unwrap();
    assert!(
        ["Farm", "Menu", "Legal"].iter().all(|word| whole.content.as_ref().unwrap().contains(word))
    );
}

#[test]
fn rules_at_the_edges_of_the_content_go() {
    let html = format!("<main><hr><hr><h1>Barley</h1><p>{PROSE}<hr><p>Cut it dry.<hr><hr></main>");
    let page = extract(source(html), &Options { format: Format::Markdown, ..options() }).unwrap();
    let content = page.content.unwrap();
    assert_eq!(content, format!("# Barley\n\n{PROSE}\n\n---\n\nCut it dry.\n"));
    let ends: Vec<_> = page.blocks.iter().map(|block| block.end as usize).collect();
    assert_eq!((ends[0], ends[3]), ("# Barley\n\n".len(), content.len()));
}

#[test]
fn selected_code_keeps_its_lines() {
    let html = "<pre><code class=language-python>def f():\n    return 1</code></pre>";
    let selector = Some("pre code".into());
    let page = extract(source(html), &Options { format: Format::Markdown, selector, ..options() });
    assert_eq!(page.unwrap().content.unwrap(), "```python\ndef f():\n    return 1\n```\n");
}

#[test]
fn part_of_a_class_removes_nothing() {
    for class in ["elementor-widget", "has-sidebar", "related-work", "shareholders", "commentary"] {
        let html = format!("<main>{}<div class={class}>Kept</div></main>", paragraphs(30));
        assert!(content(&html).unwrap().ends_with("Kept\n"), "{class}");
    }
}

#[test]
fn a_section_named_after_its_heading_stays() {
    let html =
        format!("<main>{}<section id=comments><h2>Comments</h2>Use #.</section>", paragraphs(30));
    assert!(content(&html).unwrap().ends_with("Use #.\n"));
}

#[test]
fn the_main_heading_is_kept_wherever_it_stands() {
    for frame in ["<div class=site-header>@<a href=/>Home</a></div>", "<div>@</div><nav>Menu</nav>"]
    {
        let frame = frame.replace('@', "<h1>Barley</h1>");
        let text = content(&format!("{frame}<article>{}</article>", paragraphs(9))).unwrap();
        assert!(text.starts_with("Barley\n\nBarley ripens"), "{text}");
    }
    let logo =
        format!("<header><h1><a href=/>Farm</a></h1></header><main><h1>Oats</h1>{PROSE}</main>");
    assert_eq!(content(&logo).unwrap(), format!("Oats\n\n{PROSE}\n"));
}

#[test]
fn every_section_card_and_post_is_kept() {
    for piece in [
        "<section><h2>Part</h2>@</section>",
        "<article class=card><a href=/x>Card</a>@</article>",
        "<div class=comment><b>ann</b>@</div>",
    ] {
        let pieces = [8, 1, 2, 1].map(|count| piece.replace('@', &paragraphs(count))).concat();
        let text = content(&format!("<h1>Crops</h1><div>{pieces}</div>")).unwrap();
        assert_eq!(text.matches(PROSE).count(), 12, "{piece}");
    }
}

#[test]
fn a_page_of_links_keeps_them() {
    let links = "<div><a href=/x>A chapter</a></div>".repeat(20);
    let text = content(&format!("<nav>Menu</nav><h1>Index</h1><p>{PROSE}</p>{links}")).unwrap();
    assert_eq!(text.matches("A chapter").count(), 20);
}

#[test]
fn no_format_means_no_content_but_still_links() {
    let page =
        extract(source("<a href=x></a>"), &Options { format: Format::None, ..options() }).unwrap();
    assert_eq!((page.content, page.links.len()), (Ok(String::new()), 1));
}

#[test]
fn a_page_hidden_until_scripts_run_is_read_but_a_hidden_dialog_is_not() {
    let hidden =
        |name: &str| format!("<div class={name} style='display:none'>{}</div>", paragraphs(12));
    assert_eq!(content(&hidden("page")).unwrap().matches(PROSE).count(), 12);
    assert_eq!(content(&format!("<p>Closed.</p>{}", hidden("cookie-modal"))).unwrap(), "Closed.\n");
    let short = format!("<h1>Oats</h1><p>{PROSE}</p>{}", hidden("terms"));
    assert_eq!(content(&short).unwrap(), format!("Oats\n\n{PROSE}\n"));
}

#[test]
fn a_tag_closes_itself_in_xhtml() {
    let body = format!(
        "<html><head><title/><script src='a.js'/></head><body><p>One<br/>two <a id='x'/>three</p><svg><g/></svg><textarea/><p>{PROSE}</p></body></html>"
    );
    let expected = format!("One\ntwo three\n\n{PROSE}\n");
    assert_eq!(crate::content(&format!("<?xml version='1.0'?>{body}")).unwrap(), expected);
    let served = |kind: &str| sitesheaf_page::Source {
        content_type: Some(kind.into()),
        ..crate::source(&*body)
    };
    let read = |kind| sitesheaf_page::extract(served(kind), &crate::options()).unwrap().content;
    assert_eq!(read("application/xhtml+xml").unwrap(), expected);
    assert!(read("text/html").is_err());
}

#[test]
fn a_web_archive_is_refused_by_name() {
    let archive = format!(
        "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n\n<html><p>{PROSE}"
    );
    assert!(format!("{:?}", crate::content(&archive)).contains("MHTML"));
}

#[test]
fn a_docbook_page_keeps_its_contents_and_notes_and_loses_its_navigation() {
    let page = |inner: &str| {
        let nav =
            "<table><tr><th colspan=2>Hash<tr><td><a href=a>Prev</a><td><a href=b>Next</a></table>";
        let html = format!(
            "<title>Hash</title><div class=navheader>{nav}</div><div class=chapter><h2>Hash</h2>{inner}</div><div class=navfooter>{nav}</div>"
        );
        let options = sitesheaf_page::Options {
            format: sitesheaf_page::Format::Markdown,
            ..crate::options()
        };
        sitesheaf_page::extract(crate::source(html), &options).unwrap().content.unwrap()
    };
    let toc = "<div class=toc><dl><dt><a href=c>An overview of it</a><dt><a href=d>Its implementation</a></dl></div>";
    assert!(page(toc).starts_with("## Hash") && page(toc).contains("Its implementation"));
    let noted =
        page(&format!("<div class=note><h3 class=title>Note</h3><p>Careful.</div><p>{PROSE}"));
    assert_eq!(noted, format!("## Hash\n\n> ### Note\n>\n> Careful.\n\n{PROSE}\n"));
}
