//! Pages with enough class names to go through the model. `@` stands for a sentence.

use super::*;

/// Checks `content` in a themed site, with each script's sentence in turn.
#[track_caller]
fn assert_whole(content: &str) {
    let wrappers: String = ('a'..='j').map(|name| format!("<div class=x{name}>")).collect();
    let links = "<li class=entry><a href=/x>Drop</a></li>".repeat(12);
    let page = format!(
        "<title>Crops</title><div class=top><ul class=items>{links}</ul></div>\
         <div class=layout><div class=column>{wrappers}<h1>Keep</h1>{content}{}</div>\
         <div class=sidebar><h3>Drop</h3><ul>{links}</ul></div></div>\
         <div class=cookie-notice><p>Drop @</p></div><footer><p>Drop @</p></footer>",
        "</div>".repeat(10)
    );
    for sentence in SENTENCES {
        assert_chosen(&with_sentences(&page, sentence));
    }
}

fn prose() -> String {
    "<p>Keep @ @ @</p>".repeat(4)
}

#[test]
fn what_lies_between_paragraphs_stays() {
    for piece in [
        "<div class=highlight><pre>Keep()</pre></div>",
        "<table><tr><th>Keep<th>Keep<tr><td>Keep<td><a href=/x>Keep</a></table>",
        "<div class=math>\\[Keep\\]</div>",
        "<p><img src=/Keep.png alt=x></p>",
        "<figure><img src=/Keep.png alt=x><figcaption>Keep</figcaption></figure>",
        "<div class=thumb><img src=/Keep.png alt=x><div class=credit>Keep</div></div>",
        "<h2>Keep</h2><p>Keep</p><h2>Keep</h2>",
        "<ul><li>Keep @<li><a href=/x>Keep</a><li>Keep</ul>",
        "<dl><dt class='sig sig-object'>Keep(x)<dd><p>Keep</p></dl>",
        "<div class=elementor-widget><p>Keep @</p></div>",
        "<nav><div role=tablist><button role=tab>Keep</button><button role=tab>Keep</button></div></nav>\
         <div><div role=tabpanel><pre>Keep()</pre></div><div role=tabpanel><pre>Keep(1)</pre></div></div>",
        "<div><div class=name>src/Keep.js</div><div><pre>Keep()</pre></div></div>",
        "<h2>Keep</h2><div class=stability><a href=/s>Keep</a> Keep</div>",
        "<div class=has-sidebar><p>Keep @</p></div>",
        "<div class=skip-item><p>Keep @ @ @ @</p></div>",
    ] {
        assert_whole(&[&prose(), piece, &prose()].concat());
    }
}

#[test]
fn code_and_footnotes_at_the_very_end_stay() {
    assert_whole(&(prose() + "<ol class=footnotes><li>Keep</li></ol>"));
    assert_whole(&(prose() + "<h2>Keep</h2><pre>Keep()</pre>"));
}

#[test]
fn sections_cards_posts_and_rows_come_whole() {
    for (piece, count) in [
        ("<section><h2>Keep</h2><p>Keep @ @</p></section>", 5),
        ("<div class=card><h3><a href=/x>Keep</a></h3><p>Keep @</p></div>", 12),
        ("<article><header><h2><a href=/x>Keep</a></h2></header><p>Keep @</p></article>", 8),
        ("<div class=card><h3>Keep</h3><p>Keep @</p><div class=card-footer>Keep $2</div></div>", 9),
        (
            "<div class=post><div class=author>Keep</div><div class=text><p>Keep @ @</p></div></div>",
            30,
        ),
    ] {
        assert_whole(&format!("<p>Keep @</p><div class=all>{}</div>", piece.repeat(count)));
    }
    let rows: String = (0..500).map(|row| format!("<tr><td>Keep<td>{row}<td>4.5")).collect();
    assert_whole(&format!("<p>Keep @</p><table>{rows}</table>"));
}

#[test]
fn cards_are_a_series_though_each_has_a_class_of_its_own() {
    let card = |nth| {
        format!(
            "<li class='product post-{nth}'><a href=/{nth}><img src=/{nth}.png alt=x>\
             <h2>Keep {}</h2><span class=price>Keep £{nth}</span></a>",
            char::from(b'a' + nth)
        )
    };
    let cards: String = (0..12).map(card).collect();
    assert_whole(&format!("<p>Keep @ @</p><p>Keep @ @</p><ul class=products>{cards}</ul>"));
}

#[test]
fn a_simple_main_comes_whole_in_a_rich_theme() {
    let theme: String =
        (0..40).map(|nth| format!("<div class=t{nth}x><a href=/x>Drop</a></div>")).collect();
    let wrappers: String = ('a'..='j').map(|name| format!("<div class=x{name}>")).collect();
    for list in [
        "<h2>Related posts Drop</h2>".to_owned()
            + &"<article><h3><a href=/r>Drop</a></h3><time>Drop</time></article>".repeat(3),
        "<h2>Keep</h2><ul>{}</ul>".replace("{}", &"<li><a href=/f>Keep</a>".repeat(5)),
        "<div class=job><a href=/j><h5>Keep</h5><div>Keep</div></a></div>".repeat(4),
        "<div class=plan><h3>Keep</h3><div>Keep $9</div><ul><li>Keep<li>Keep</ul></div>".repeat(3),
    ] {
        let page = format!(
            "<div>{theme}</div><main>{wrappers}<h1>Keep</h1>{}<div>{list}</div></main>",
            prose()
        );
        assert_chosen(&with_sentences(&page, SENTENCES[0]));
    }
}

#[test]
fn a_method_keeps_its_whole_heading() {
    let text = prose();
    assert_whole(&format!(
        "{text}<h3 class=signature>#<b>Keep</b>(a) ⇒ <tt>Object</tt></h3>{text}"
    ));
    assert_whole(&format!(
        "{text}<h4><div>Keep({{A, B}}) -> ok</div><div>Keep 14</div></h4>{text}"
    ));
}

#[test]
fn a_bare_page_keeps_its_last_entries() {
    let entry = "<div class=func><h4>Keep() -> ok</h4><div class=tube><p>Keep it.</div></div>";
    assert_whole(&format!("{}<div class=exports>{}</div>", prose(), entry.repeat(2)));
}

#[test]
fn a_bare_page_gains_nothing_from_outside_its_column() {
    let wrappers: String = ('a'..='j').map(|name| format!("<div class=x{name}>")).collect();
    let (menu, closed) = ("<li><a href=/x>Drop</a>".repeat(40), "</div>".repeat(10));
    let end =
        "<div class=bottom><p>Drop Ltd, Leeds<p>Copyright 2024 Drop. All rights reserved.</div>";
    let page = format!("<ul>{menu}</ul>{wrappers}<h1>Keep</h1>{}{closed}{end}", prose());
    assert_chosen(&with_sentences(&page, SENTENCES[0]));
}

#[test]
fn a_declaration_above_the_text_stays() {
    assert_whole(&format!("<div><a href=/s>Source</a></div><pre>Keep()</pre>{}", prose()));
}

#[test]
fn a_product_keeps_its_price() {
    for price in ["$12.50", "12,50 €", "1250円"] {
        assert_whole(&format!("<div class=amount>Keep {price}</div>{}", prose()));
    }
}

#[test]
fn a_page_with_too_many_runs_to_score_comes_whole() {
    let rows: String = (0..120_000).map(|row| format!("<p class=c{}>Keep</p>", row % 50)).collect();
    assert_chosen(&format!("<nav>Drop</nav><h1>Keep</h1>{rows}"));
}
