//! Small pages of every kind, each in several whole sites. `@` stands for a sentence.

use super::*;

const EXTRAS: &str = "<div class=share-buttons><span>Drop share</span><a href=/s1>Drop</a> \
    <a href=/s2>Drop</a></div><div class=page-feedback><p>Was this helpful?</p>\
    <button>Drop</button><button>Drop</button></div><div class=related-posts><h3>Drop related</h3>\
    <ul><li><a href=/r1>Drop related one</a><li><a href=/r2>Drop related two</a></ul></div>";

/// `%` stands for the content, `&` for what follows it, and `~` for the items of a menu.
const SITES: [&str; 5] = [
    "<header><a href=/>Drop logo</a><nav><ul>~</ul></nav></header><main>%&</main>\
     <aside><h3>Drop aside</h3><ul>~</ul></aside>\
     <div id=cookie-banner><p>Drop cookies @</p></div><footer><p>Drop foot @</p></footer>",
    "<div class=site><header class=site-header><nav class=menu><ul>~</ul></nav></header>\
     <div class='wrap has-sidebar'><div class=row><main class=site-main><div class=elementor>\
     <div class=elementor-section><div class=elementor-container><div class=elementor-column>\
     <div class=elementor-widget-wrap><div class=elementor-element><div class=elementor-widget>\
     <div class=elementor-widget-container>%</div></div></div></div></div></div></div></div>&</main>\
     <div class=sidebar><div class=widget><h3>Drop aside</h3><p>Drop about @</p><ul>~</ul></div></div>\
     </div></div><div class=cookie-consent><p>Drop cookies @</p></div>\
     <footer class=site-footer><p>Drop foot @</p></footer></div>",
    "<div id=top><div class=logo><a href=/>Drop logo</a></div><div class=menu><ul>~</ul></div></div>\
     <div class=outer><div class=inner><div class=cols><div class=left><ul>~</ul></div>\
     <div class=mid><div class=pad>%&</div></div></div></div></div>\
     <div class=cookie-bar>Drop cookies @</div><div class=footer>Drop foot @<ul>~</ul></div>",
    "<form id=aspnetForm method=post><div class=header><div class=nav><ul>~</ul></div></div>\
     <div class=container><div id=sidebar><h3>Drop aside</h3><ul>~</ul></div><div id=content>%&</div>\
     </div><div class=cookie-notice>Drop cookies @</div><div id=footer>Drop foot @</div></form>",
    "<div class=css-1a><div class=css-2b><nav class=css-3c><ul>~</ul></nav></div><div class=css-4d>\
     <div class=css-5e><div class=css-6f><div class=css-7g><div class=css-8h><div class=css-9i>%</div>\
     &</div></div></div><aside class=css-0j><ul>~</ul></aside></div></div>\
     <div role=dialog><p>Drop cookies @</p></div><footer class=css-1k><p>Drop foot @</p></footer>",
];

/// Checks the content below a heading in each site, in English, Russian, Arabic and Japanese.
#[track_caller]
fn assert_whole(content: &str) {
    let menu = "<li><a href=/m>Drop menu</a></li>".repeat(6);
    let mut faults = Vec::new();
    for (number, site) in SITES.iter().enumerate() {
        let page = site.replace('~', &menu).replace('&', EXTRAS);
        let page = page.replace('%', &format!("<h1>Keep crops</h1>{content}"));
        for language in [0, 2, 3, 5] {
            let html = with_sentences(&format!("<title>Crops</title>{page}"), SENTENCES[language]);
            let found = markdown(&html);
            let lost = html.matches("Keep").count() - found.matches("Keep").count();
            let kept: Vec<_> = found.lines().filter(|line| line.contains("Drop")).collect();
            if lost > 0 || !kept.is_empty() {
                faults.push(format!(
                    "site {number}, language {language}: lost {lost}, kept {kept:?}"
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn post(class: &str, text: &str) -> String {
    format!(
        "<div class={class}><div class=head><a class=author href=/u>Keep author</a> \
         <time>Keep date</time></div><div class=comment-body>{text}</div></div>"
    )
}

const OFFER: &str = "<div class=gallery><img src=/a.png alt=x></div><div class=buy>\
    <p class=price>Keep price $24.00</p><p class=stock>Keep stock</p><button>Drop cart</button></div>\
    <div class=description><p>Keep text @ @</p><p>Keep text @</p></div>";

#[test]
fn one_paragraph() {
    assert_whole("<p>Keep text @</p>");
}

#[test]
fn a_manual_with_short_sections() {
    let section = "<h2>Keep head</h2><p>Keep short.</p><pre>Keep code</pre>".repeat(4);
    assert_whole(&format!("<p>Keep text @</p>{section}<h2>Keep last</h2><p>Keep end.</p>"));
}

#[test]
fn sibling_sections_and_articles() {
    let section =
        |name| format!("<section class={name}><h2>Keep head</h2><p>Keep {name} @</p></section>");
    assert_whole(&["hero", "features", "story", "team", "plans"].map(section).concat());
    assert_whole(
        &"<article class=entry><h2>Keep head</h2><p>Keep text @ @</p></article>".repeat(4),
    );
}

#[test]
fn text_in_bare_divs() {
    assert_whole(&"<div class=t>Keep head</div><div class=b>Keep text @ @</div>".repeat(4));
}

#[test]
fn a_grid_of_cards() {
    let card = "<div class=card><img src=/a.png alt=x><h3 class=name><a href=/p>Keep name</a></h3>\
        <p class=blurb>Keep blurb @</p><span class=price>Keep price $9</span></div>";
    assert_whole(&format!("<div class=grid>{}</div>", card.repeat(9)));
}

#[test]
fn a_grid_of_names_and_prices_above_a_text() {
    let card = "<li class=tile><a href=/p><img src=/a.png alt=x><h3 class=name>Keep name</h3></a>\
        <div class=price>Keep price $9</div></li>";
    let text = "<p>Keep text @ @</p>".repeat(3);
    assert_whole(&format!("<ul class=tiles>{}</ul><div class=about>{text}</div>", card.repeat(12)));
}

#[test]
fn a_thread() {
    let posts = post("post", "<p>Keep text @</p>").repeat(4) + &post("post", "<p>Keep thanks</p>");
    assert_whole(&format!("<div class=posts>{posts}</div>"));
}

#[test]
fn an_issue_with_short_replies() {
    let opening = post("issue", &"<p>Keep text @ @ @</p>".repeat(9));
    let replies =
        post("comment", "<p>Keep reply @</p>").repeat(3) + &post("comment", "<p>Keep same</p>");
    assert_whole(&format!("{opening}<div class=comments>{replies}</div>"));
}

#[test]
fn a_question_with_answers() {
    let text =
        |count| format!("<div class=post-text>{}</div>", "<p>Keep text @ @</p>".repeat(count));
    let answers = format!("<div class=answer>{}</div>", text(1)).repeat(2);
    assert_whole(&format!(
        "<div class=question>{}</div><div id=answers><h2>Keep answers</h2>{answers}</div>",
        text(9)
    ));
}

#[test]
fn an_article_without_its_comments() {
    let article = format!("<div class=entry-content>{}</div>", "<p>Keep text @ @ @</p>".repeat(12));
    let comments = post("comment", "<p>Keep reply @</p>").replace("Keep", "Drop").repeat(3);
    assert_whole(&format!("{article}<div id=comments>{comments}</div>"));
}

#[test]
fn a_long_table() {
    let rows = "<tr><td><a href=/r>Keep row</a><td>12<td>4.5".repeat(200);
    assert_whole(&format!(
        "<div class=scroll><table><tr><th>Keep head<th>n<th>m{rows}</table></div>"
    ));
}

#[test]
fn questions_that_fold() {
    assert_whole(&"<details><summary>Keep ask?</summary><p>Keep text @</p></details>".repeat(5));
    let plain = "<div class=item><h3>Keep ask?</h3><div class=hidden>Keep text @</div></div>";
    assert_whole(&plain.repeat(5));
    for answer in ["class=chakra-collapse", "class=expander-content", "class=tab__content"] {
        let item = format!(
            "<div class=item><h3>Keep head</h3><div {answer} hidden>Keep text @</div></div>"
        );
        assert_whole(&item.repeat(5));
    }
}

#[test]
fn a_recipe() {
    assert_whole(&format!(
        "<p>Keep text @ @</p><div class=times><div>Keep prep 10</div><div>Keep cook 20</div></div>\
         <div class=ingredients><h2>Keep head</h2><ul>{}</ul></div>\
         <div class=method><h2>Keep head</h2><ol>{}</ol></div>",
        "<li>Keep oats 200 g".repeat(7),
        "<li>Keep step @".repeat(4)
    ));
}

#[test]
fn a_changelog() {
    let release = "<div class=release><h2><a href=/v>Keep version</a></h2><p class=date>Keep date</p>\
        <ul><li>Keep fix <a href=/i>#12</a><li>Keep fix</ul></div>";
    assert_whole(&release.repeat(6));
}

#[test]
fn a_product_with_its_specifications() {
    for (around, row) in [
        ("table", "<tr><th>Keep key<td>Keep value"),
        ("dl", "<dt>Keep key<dd>Keep value"),
        ("ul", "<li>Keep key: 2 kg"),
        ("div", "<div class=line><div class=k>Keep key</div><div class=v>Keep value</div></div>"),
    ] {
        let rows: String = (0..6).map(|n| row.replace("Keep", &format!("Keep {n}"))).collect();
        assert_whole(&format!(
            "{OFFER}<div class=more><h2>Keep specs</h2><{around}>{rows}</{around}></div>"
        ));
    }
}

#[test]
fn an_index_of_links() {
    let group = format!("<h2>Keep head</h2><ul>{}</ul>", "<li><a href=/p>Keep link</a>".repeat(8));
    assert_whole(&group.repeat(4));
    assert_whole(&format!("<p>Keep text @</p>{}", group.repeat(4)));
}

#[test]
fn a_manual_keeps_its_terse_and_repeated_parts() {
    let entry = |n: usize| {
        format!(
            "<div class=part{}><div class=remarks>Keep</div><pre>Keep</pre><div class=more>Keep</div></div>",
            char::from(b'a' + n as u8)
        )
    };
    let entries: String = (0..26).chain(0..26).map(entry).collect();
    let page = format!(
        "<meta name=generator content='Doxygen 1.9'><div><a href=/>Drop</a></div><div class=title>Keep</div>\
         <div class=text><p>Keep @<p>Keep @</div>{entries}<div>[ <a href=/next>Drop</a> ]</div>"
    );
    assert_chosen(&with_sentences(&page, SENTENCES[0]));
}

#[test]
fn a_generated_chapter_keeps_its_contents() {
    let contents =
        "<ul class=section-toc><li><a href=a>Keep the first</a><li><a href=b>Keep</a></ul>";
    assert_chosen(&format!(
        "<meta name=generator content=makeinfo><p>Next: <a href=n>Drop</a>, Up: <a href=u>Drop</a><h2>3 Keep</h2>{contents}"
    ));
}
