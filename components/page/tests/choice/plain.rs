//! Small and plain pages come whole, less their frame.

use super::*;

#[test]
fn a_short_page_comes_whole_in_any_frame() {
    let frames = [
        "@",
        "<header><img src=/Drop.png alt=x></header>@<div class=share><img src=/Drop.png></div>",
        "<header>Drop</header><nav>Drop</nav><main>@</main><aside>Drop</aside><footer>Drop</footer>",
        "<div><a href=/>Drop</a> | <a href=/b>Drop</a></div><div>@</div><div id=footer>Drop</div>",
        "<div class=sidebar><p>Drop</p></div><article>@<div class=share-bar>Drop</div></article>",
        "<main>@</main><div class=cookie-banner><p>Drop</p><button>Drop</button></div>",
    ];
    for sentence in SENTENCES.into_iter().chain(["Ripe."]) {
        for rest in ["", "<h2>Keep</h2><ul><li><a href=/x>Keep</a></ul><pre>Keep</pre><p>Keep</p>"]
        {
            for frame in frames {
                assert_chosen(
                    &frame.replace('@', &format!("<h1>Keep</h1><p>Keep {sentence}</p>{rest}")),
                );
            }
        }
    }
}

#[test]
fn prompts_go_even_without_a_name() {
    let html = "<main><a href=#top>Skip to main content</a><h1>Oats</h1><p>Ripe.</p>\
        <div><p>Was this page helpful?</p><button>Yes</button><button>No</button></div></main>";
    assert_eq!(markdown(html), "# Oats\n\nRipe.\n");
}

#[test]
fn hidden_thanks_for_feedback_are_no_answer() {
    let page = "<h1>Keep</h1><p>Was this helpful?</p><div hidden>Drop @</div>\
        <p>Keep?</p><div hidden>Drop, with thanks.</div>";
    assert_chosen(&with_sentences(page, SENTENCES[0]));
}

#[test]
fn replies_stay_under_a_long_text_if_the_page_is_a_thread() {
    let kind = r#"<script type=application/ld+json>{"@type":"QAPage"}</script>"#;
    let page = format!("<h1>Keep</h1>{}<div id=comments>Keep @</div>", "<p>Keep @</p>".repeat(40));
    assert_chosen(&format!("{kind}{}", with_sentences(&page, SENTENCES[0])));
}

#[test]
fn a_main_element_without_the_prose_does_not_hide_it() {
    assert_chosen(&format!("<main><h1>Keep</h1></main><div><p>Keep {}</p></div>", SENTENCES[0]));
}

#[test]
fn comments_go_from_under_a_long_article_only() {
    let page = |count, word| {
        let article = format!("<p>Keep {}</p>", SENTENCES[0]).repeat(count);
        format!("<h1>Keep</h1>{article}<div id=comments><p>{word} {}</p></div>", SENTENCES[0])
    };
    assert_chosen(&page(40, "Drop"));
    assert_chosen(&page(2, "Keep"));
}

#[test]
fn the_sample_site_keeps_its_pages_and_loses_its_frame() {
    let found = markdown(include_str!("../../../../sample/site/guide/oven.html"));
    assert!(found.starts_with("# Baking the loaf\n\nHeat") && found.contains("feed the starter"));
    assert!(!found.contains("Home") && !found.contains("A sample site"));
}

#[test]
fn posts_keep_their_authors() {
    let post =
        "<div class=post><div class=author>Keep</div><div class=meta>Keep</div><p>Keep</div>";
    assert_chosen(&format!("<nav>Drop</nav><h1>Keep</h1>{}", post.repeat(3)));
}

#[test]
fn content_in_several_hidden_wrappers_comes_whole() {
    let texts = ["<h2>Keep</h2><p>Keep @ @</p><p>Keep @ @</p>", "Keep @ @ @ @ Keep"];
    for text in texts {
        let parts = format!("<div style=display:none>{text}</div><section hidden>{text}</section>");
        let html = format!(
            "<nav>Drop</nav><div>{parts}</div><div class=modal hidden><p>Drop @</p></div>{parts}"
        );
        let html = with_sentences(&html, SENTENCES[0]);
        assert_chosen(&html);
        assert!(!markdown(&html).contains("KeepKeep"));
    }
}

#[test]
fn a_hidden_page_is_read_beside_a_footer_that_shows() {
    let page = format!("<div hidden><h1>Keep</h1>{}</div>", "<p>Keep @ @</p>".repeat(8));
    assert_chosen(&with_sentences(&(page + "<footer>Drop @ @ @ @ @ @</footer>"), SENTENCES[0]));
}

#[test]
fn unnamed_suggestions_and_notices_go_but_a_text_about_them_stays() {
    let page = "<div><h1>Keep</h1><p>We use cookies to Keep @</p><p>© Keep</p>\
        <h2>Related work Keep</h2><p><a href=/a>Keep</a></p>\
        <h2>Related links Keep</h2><p><a href=/a>Keep</a> explains it.</p>\
        <h2>Related articles Drop</h2><ul><li><a href=/b>Drop</a><li><a href=/c>Drop</a></ul></div>\
        <div>We use cookies to Drop @</div><div>© 2026 Drop</div>";
    assert_chosen(&with_sentences(page, SENTENCES[0]));
}

#[test]
fn a_table_of_contents_stays_only_where_it_is_much_of_the_page() {
    let page = |paragraphs, word| {
        let entries = format!("<dt><a href=/a>{word} the first section</a></dt>").repeat(3);
        let text = "<p>Keep @</p>".repeat(paragraphs);
        let menu = "<a href=/b>Drop, and go on to the next chapter</a>".repeat(9);
        let html = format!(
            "<title>Oats</title><div class=navheader>{menu}</div><div class=chapter><div><h2>Oats</h2></div>\
            <div class=toc><dl>{entries}</dl></div>{text}</div>"
        );
        with_sentences(&html, SENTENCES[0])
    };
    [page(0, "Keep"), page(1, "Keep"), page(9, "Drop")].iter().for_each(|html| assert_chosen(html));
}

#[test]
fn a_sites_contents_and_hidden_thanks_stay_out_of_a_page_that_has_its_own_text() {
    let links = "<li><a href=/a>Drop, another chapter of the book</a>".repeat(40);
    let text = "<p>Keep @ @ @ @</p>".repeat(4);
    for page in [
        format!("<main><h1>Keep</h1>{text}</main><div class=toc><ul>{links}</ul></div>"),
        "<main><h1>Keep</h1><p>Keep, and call.</p><div hidden>Drop @ @ @ @ @ @ @</div></main>"
            .into(),
    ] {
        assert_chosen(&with_sentences(&page, SENTENCES[0]));
    }
}

#[test]
fn a_long_copyright_notice_goes_from_under_a_short_page() {
    let page = "<div><h1>Keep</h1><p>Keep @</p></div><div class=footer>© Drop @ @ @ @ @ @ @</div>";
    assert_chosen(&with_sentences(page, SENTENCES[0]));
}

#[test]
fn a_catalogue_is_read_in_a_hidden_wrapper_and_under_a_controls_name() {
    let card = |n| format!("<li><a href=/{n}>Keep the oat roller, size {n}</a>");
    let cards = format!("<ul>{}</ul>", String::from_iter((0..60).map(card)));
    for frame in [
        "<nav>Drop</nav><main><div style=display:none>#</div></main><p>Keep @ @ @ @ @ @</p>",
        "<nav>Drop</nav><div hidden><h1>Keep</h1>#</div>",
        "<h1>Keep</h1><div id=skip-to-products>#</div><div class=pagination><a href=/2>Drop</a></div>",
    ] {
        assert_chosen(&with_sentences(frame, SENTENCES[0]).replace('#', &cards));
    }
}

#[test]
fn what_is_only_marked_up_like_clutter_stays() {
    for piece in [
        "<article><header><h2><a href=/x>Keep</a></h2></header><p>Keep @</p></article>",
        "<div><header><h3><a href=/x>Keep</a></h3></header><p>Keep</p><footer>Keep £4</footer></div>",
        "<div class=card><h3>Keep</h3><div class=card-footer>Keep $1.99</div><div class=share>Drop</div></div>",
        "<div class=menu-item><h3>Keep</h3><p>Keep</p><span>Keep 7 €</span></div>",
        &format!("<div class=menu>{}</div>", "<div><h3>Keep</h3><p>Keep £3</p></div>".repeat(2)),
        "<div class=menu-item><div class=menu-item-title>Keep</div><div>Keep CHF 20.50</div></div>",
        "<div class=card><h3>Keep</h3><div class=card-footer>Keep 40 zł</div></div>",
        "<table><tr><th>Keep<th class=share>Keep<tr><td>Keep<td class=share>Keep</table>",
        "<div><div>Keep?</div><nav class=dropdown-list><p>Keep</p></nav></div>",
        "<blockquote><p>Keep</p><footer>Keep</footer></blockquote>",
        "<section><header><a href=/v>Keep Keep</a> <time>1</time></header><p>Keep</p></section>",
        "<div class=menu-item><h3>Keep</h3><p>Keep 24</p></div>",
        "<div class='plan popular'><h3>Keep</h3><p>Keep $9</p></div>",
        "<div class=announcement>Keep</div>",
        "<div class=testimonial><p>Keep</p><footer>Keep</footer></div>",
        "<p>Keep</p><aside>Keep</aside><p>Keep</p>",
        "<aside><address>Keep</address></aside>",
        "<div class=signature><code>Keep(x)</code></div>",
        "<ul><li id=sort>sort: Keep</ul>",
        "<div id=sort()><h3>Keep</h3></div>",
        "<h2><span id=pagination>Keep</span></h2><p>Keep</p>",
        "<div id=consent><h2>Keep</h2><p>Keep</p></div>",
        "<div class=cookie-card><h3>Keep</h3><p>Keep $2</p></div>",
        "<form><h3>Keep</h3><p>Keep $1</p><button>Drop</button></form>",
        "<form><table><tr><td>Keep<td>$1<td><input name=n></table></form>",
        "<form><input type=hidden><p>Keep</p><div hidden><button>Drop</button></div></form>",
    ] {
        let page = format!("<main><h1>Keep</h1><p>Keep @</p>{}</main>", piece.repeat(3));
        assert_chosen(&with_sentences(&page, SENTENCES[0]));
    }
}

#[test]
fn clutter_that_is_only_somewhat_like_content_goes() {
    for piece in [
        "<form><table><tr><td>Drop<td><input name=user></table></form>",
        "<div id=newsletter><h2>Newsletter</h2><p>Drop</p></div>",
        "<div><h2>Keep</h2><p>Keep</p></div><div class=newsletter><h2>Drop</h2><p>$10</p></div>",
        "<div class=cookie-banner><div role=tablist><a role=tab>Drop</a></div><p>Drop</p></div>",
        &"<div class=related-product><h3>Drop</h3><p>Drop $5</p></div>".repeat(3),
        "<div class=promo><h3>Drop</h3><p>Drop $5</p></div>",
        &"<div class=menu-item><h3><a href=/x>Drop it</a></h3><p>Drop</p></div>".repeat(3),
        "<aside><p>Drop</p></aside>",
        "<aside class=pullquote>Drop</aside><p>Keep</p>",
        "<aside><p>Drop it, and <a href=/n>sign up</a></p></aside><p>Keep</p>",
        "<aside><p>Drop @</p><table><tr><td>1<td>2</table></aside>",
        "<div class=popular-posts><h3>Drop</h3><p>Drop</p></div>",
        "<div class=product-filter><label><input type=checkbox>Drop $25</label></div>",
        "<div class=cookie-banner><p>Drop, or pay €3</p></div>",
        "<div id=share><h3>Share Drop</h3><a href=/a>x</a></div><div id=related><h3>Related Drop</h3><a href=/b>y</a></div>",
        &"<div class=post><p>Keep</p><div class=post-footer>Drop</div></div>".repeat(3),
        "<div class=cookie-banner><p>Drop</p></div>",
        "<div class=signature>Drop</div><footer>Drop</footer>",
        &"<div class=related-item><h3><a href=/x>Drop it now</a></h3><p>$5</p></div>".repeat(3),
    ] {
        let page = format!("<main><h1>Keep</h1><p>Keep @</p>{piece}</main>");
        assert_chosen(&with_sentences(&page, SENTENCES[0]));
    }
}

#[test]
fn a_section_stays_whatever_id_its_heading_gives_it() {
    let section = |name: &str| format!("<div id={name}><h2>2. {name}</h2><p>Keep</p></div>");
    let sections = ["install", "pagination", "cookie"].map(section).concat();
    let alone = "<section class=level2 id=login><h2>Login</h2><pre>Keep</pre></section>";
    for piece in [&sections, alone] {
        let page = format!("<main><h1>Keep</h1><p>Keep @</p>{piece}</main>");
        assert_chosen(&with_sentences(&page, SENTENCES[0]));
    }
}

#[test]
fn tabs_in_a_nav_keep_their_labels() {
    let tab = |id| format!("<button class=nav-link role=tab aria-controls={id}>Keep</button>");
    let panel = |id| format!("<div role=tabpanel id={id}><pre>Keep</pre></div>");
    assert_chosen(&format!(
        "<nav>Drop</nav><h1>Keep</h1><nav><div class=nav role=tablist>{}</div></nav>{}<nav>Drop</nav>",
        ["a", "b"].map(tab).concat(),
        ["a", "b"].map(panel).concat()
    ));
}

#[test]
fn a_changelog_keeps_the_versions_beside_its_entries() {
    let entry = "<section><aside>Keep <time>March</time></aside><ul><li>Keep</ul></section>";
    assert_chosen(&format!("<main><h1>Keep</h1>{entry}{entry}</main><aside>Drop</aside>"));
}

#[test]
fn declared_shadow_trees_show_with_their_slots_filled() {
    let inner =
        "<x-sum><template shadowrootmode=open>$<slot></slot></template><slot>0</slot></x-sum>";
    let html = format!(
        "<x-plan><template shadowrootmode=open><h1><slot name=t></slot></h1><p>{inner} a <slot name=u>month</slot>\
         </template>9<b slot=t>Pro</b></x-plan><template><p>Unused</template>"
    );
    assert_eq!(markdown(&html), "# **Pro**\n\n$9 a month\n");
}
