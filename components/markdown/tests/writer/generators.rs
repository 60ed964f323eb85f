//! Markup as site generators and editors emit it.

use crate::check;

#[test]
fn listings_lose_their_frames() {
    check(&[
        (
            "<div class='language-c highlight'><table><tr><th colspan=2>a.c<tr><td class=linenos><pre>1\n2</pre>\
             <td class=code><pre><code>a;\nb;</code></pre></table></div>",
            "a.c\n\n```c\na;\nb;\n```",
        ),
        (
            "<div class='syntaxhighlighter js'><div class=toolbar>?</div><table><tr><td class=code>\
             <div class=line><code>var</code> <code>a</code></div><div class=line>b</div></table></div>",
            "```js\nvar a\nb\n```",
        ),
        ("<div class=code-toolbar><pre>a</pre><div class=toolbar>CSS</div></div>", "```\na\n```"),
        ("<pre>a</pre><div class=line-numbers-wrapper>1<br></div>", "```\na\n```"),
        ("<pre>let <span class=twoslash-popup-container>a: 1</span>a</pre>", "```\nlet a\n```"),
        ("<div class=mermaid>a\n b</div>", "```mermaid\na\n b\n```"),
        ("<div class='mw-highlight mw-highlight-lang-lua'><pre>a</pre></div>", "```lua\na\n```"),
        ("<div class='highlight highlight-text-html-basic'><pre>a</pre></div>", "```html\na\n```"),
        ("<pre class='sourceCode nix'>a</pre>", "```nix\na\n```"),
    ]);
}

#[test]
fn numbers_keep_their_meaning() {
    let dawn = |state: &str| {
        format!(
            "<div class='price {state}'><div class=price__regular>$4</div><div class=price__sale><s>$6</s> $4</div>\
             <span class=price__badge-sold-out>Sold out</span></div>"
        )
    };
    check(&[
        ("<span class=a-offscreen>$24.99</span><span aria-hidden=true>$24.99</span>", "$24.99"),
        (
            "<span aria-hidden=true>$24<sup>99</sup></span><span class=sr-only>$24.99</span>",
            "$24.99",
        ),
        ("<span class=sr-only>3 new</span><span aria-hidden=true>12</span>", "12"),
        ("<span>3</span><span class=sr-only>/</span><span>4</span>", "3/4"),
        ("<span class=line-through>$120</span> $89", "~~$120~~ $89"),
        ("<p style='text-decoration: line-through'>Old</p>New", "~~Old~~\n\nNew"),
        ("10<span style='vertical-align:super'>6</span>", "10<sup>6</sup>"),
        (&dawn("price--on-sale"), "~~$6~~ $4"),
        (&dawn("price--sold-out"), "$4\n\nSold out"),
    ]);
}

#[test]
fn site_builders_and_wikis() {
    check(&[
        (
            "<p class=ssr-variant>A</p><p class=ssr-variant>A</p><p class=ssr-variant>B</p>",
            "A\n\nB",
        ),
        (
            "<ul><li data-inline-task-id=1 class=checked>a<li><i role=checkbox aria-checked=false></i>b</ul>",
            "- [x] a\n- [ ] b",
        ),
        (
            "<div class=w-tab-menu><a>A</a><a>B</a></div><p class=w-tab-pane>a<p class=w-tab-pane>b",
            "**A**\n\na\n\n**B**\n\nb",
        ),
        (
            "12<sup class=ltx_note_mark>1</sup><span class=ltx_note_outer>Or so.</span> hours",
            "12 (Or so.) hours",
        ),
        (
            "<table role=presentation><tr><td><b>a</b><td><b>b</b><tr><td>c<td><tr><td>e<td>f</table>",
            "| **a** | **b** |\n| --- | --- |\n| c | |\n| e | f |",
        ),
    ]);
}

#[test]
fn reference_manuals() {
    check(&[
        ("<pre>f = <span class=annottext>Int\n</span>succ</pre>", "```\nf = succ\n```"),
        ("<ul class=blockList><li><h3>A</h3><ul><li>b</ul></ul>", "### A\n\n- b"),
        (
            "<table class=memname><tr><td>int f<td>(<td>int <em>a</em><td>)</table>",
            "`int f ( int a )`",
        ),
        ("<h1>Gtk<span class=sep></span>new</h1>", "# Gtk new"),
        ("<ul class=member-list><li>Ann</ul>", "- Ann"),
        (
            "<div class=tip><table summary=Tip><tr><td rowspan=2><img alt=[Tip] src=t.png><th>Tip\
             <tr><td><pre>a\n b</pre></table></div>",
            "> **Tip**\n>\n> ```\n> a\n>  b\n> ```",
        ),
    ]);
}

#[test]
fn panels_and_boxes() {
    check(&[
        (
            "<div class=tabs><label>npm</label><label>pnpm</label></div><div><p>a<p>b</div>",
            "**npm**\n\na\n\n**pnpm**\n\nb",
        ),
        ("<label class=sd-tab-label>pip</label><div>a</div>", "**pip**\n\na"),
        (
            "<details><summary>More</summary><div style=display:none>a</div></details>",
            "**More**\n\na",
        ),
        (
            "<div class='alert alert-warning'>Hot<button class=close>×</button></div>",
            "> [!WARNING]\n>\n> Hot",
        ),
        ("<div class='admonitionblock tip'><table><tr><td><td>a</table></div>", "> [!TIP]\n>\n> a"),
    ]);
}

#[test]
fn players_become_links_and_other_frames_go() {
    check(&[
        ("<iframe title=Mowing src=/embed/1></iframe>", "[Mowing](https://a.test/embed/1)"),
        ("<video controls><source src=/a.webm>No video</video>", "[Video](https://a.test/a.webm)"),
        ("<audio src=/a.mp3></audio>", "[Audio](https://a.test/a.mp3)"),
        ("a<video autoplay src=/b.mp4></video><iframe src=/advert></iframe>", "a"),
        (
            "a<iframe hidden src=/embed/1></iframe><iframe allowfullscreen src=javascript:a></iframe>",
            "a",
        ),
        (
            "<img src=/a.jpg data-pin-url=/post/><img src=b.png#gh-dark-mode-only>",
            "![](https://a.test/a.jpg)",
        ),
    ]);
}

#[test]
fn roles_and_styles_stand_for_tags() {
    check(&[
        ("<div role=heading aria-level=3>a</div>", "### a"),
        (
            "<div role=table><div role=row><p role=columnheader>a<p role=columnheader>b</div>\
             <div role=row><p role=cell>1<p role=cell>2</div></div>",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
        ("<div role=table>a<div role=row><p role=columnheader>b</div></div>", "a\n\nb"),
        ("<b style=font-weight:normal>a <span style=font-weight:700>b</span></b>", "a **b**"),
        ("<p style=white-space:pre-wrap>a\nb\n\nc</p>d\ne", "a  \nb\n\nc\n\nd e"),
        ("<del>$20</del><ins>$15</ins>", "~~$20~~ $15"),
    ]);
}

#[test]
fn icons_in_cells_say_what_they_mean() {
    check(&[(
        "<table><tr><th>a<th>b<th>c<tr><td><svg aria-label=Yes></svg><td><i class='fa fa-times'></i>\
         <td><span class=sr-only>Included</span></table>",
        "| a | b | c |\n| --- | --- | --- |\n| Yes | ✗ | Included |",
    )]);
}

#[test]
fn tex_without_delimiters_and_notes_in_brackets() {
    check(&[
        ("<span class=math>x^2</span> <span class=math>Algebra</span>", "$x^2$ Algebra"),
        (r"\begin{align} a \\ b \end{align}", "$$\n\\begin{align} a \\\\ b \\end{align}\n$$"),
        (
            "a<a href=#n><sup id=r>[7]</sup></a><div class=footnote id=n><p><a href=#r><sup>[7] </sup></a>b</div>",
            "a[^1]\n\n[^1]: b",
        ),
        ("a<sup>[<a href=#n>1</a>]</sup><div class=footnote id=n>b</div>", "a[^1]\n\n[^1]: b"),
    ]);
}

#[test]
fn long_text_is_read_alike_at_every_offset() {
    for length in 1..40 {
        let (word, tail) = ("a".repeat(length), "b".repeat(40));
        for (sign, written) in [
            ("  ", " "),
            (" \n", " "),
            (" \u{a0}", " "),
            ("\u{200b}", ""),
            (" &lt;", " \\<"),
            (" é ", " é "),
        ] {
            check(&[(&format!("{word}{sign}{tail} "), &format!("{word}{written}{tail}"))]);
        }
    }
}
