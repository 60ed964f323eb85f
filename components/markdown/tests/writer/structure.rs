//! Lists, tables, tabs, footnotes and callouts.

use crate::check;

#[test]
fn lists_nest_and_count() {
    check(&[
        ("<ol start=9><li>a<li>b<ul><li>c</ul></ol>", "9. a\n10. b\n    - c"),
        ("<ul><li>a</li><ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        (
            "<ul><li><input type=checkbox checked> a<li><input type=checkbox>b</ul>",
            "- [x] a\n- [ ] b",
        ),
        ("<dl><dt>a<dd>b</dl>", "**a**\n\nb"),
    ]);
}

#[test]
fn columns_stay_aligned() {
    check(&[
        (
            "<table><caption>T</caption><tr><th colspan=2>a<th align=right>b\
             <tr><th rowspan=2>c<td>d|e<td><ul><li>f<li>g</ul><tr><td>h<td>i</table>",
            "T\n\n| a | | b |\n| --- | --- | --: |\n| c | d\\|e | - f<br>- g |\n| | h | i |",
        ),
        (
            "<table><tr><th>a<td>b<tr><th>c<td>d</table>",
            "| | |\n| --- | --- |\n| a | b |\n| c | d |",
        ),
    ]);
}

#[test]
fn layout_tables_become_flow() {
    check(&[
        ("<table><tr><td>a<td>b</table>", "a\n\nb"),
        (
            "<table><tr><td>a<td><table><tr><th>b<tr><td>c</table><tr><td>d</table>",
            "a\n\n| b |\n| --- |\n| c |\n\nd",
        ),
    ]);
}

#[test]
fn every_panel_is_under_its_label() {
    let pages = [
        "<div role=tablist><button role=tab>A</button><button role=tab>B</button></div>\
         <div><div role=tabpanel>a</div><div role=tabpanel hidden>b</div></div>",
        "<ul class=nav-tabs><li><a href=#y>B</a><li><a href=#x>A</a></ul>\
         <p class=tab-pane id=x>a<p class=tab-pane id=y style=display:none>b",
        "<details open><summary>A</summary>a</details><details><summary>B</summary>b</details>",
    ];
    check(&pages.map(|page| (page, "**A**\n\na\n\n**B**\n\nb")));
}

#[test]
fn footnotes_pair_with_their_references() {
    check(&[
        (
            "a<sup><a href=#n>[1]</a></sup>(b)<ol><li id=n><p>c <a href=#r>↩</a><p>d</ol>",
            "a[^1]\\(b)\n\n[^1]: c\n\n    d",
        ),
        ("a<sup><a href=#gone>2</a></sup>", "a[2]"),
    ]);
}

#[test]
fn callouts_and_captions_are_kept() {
    check(&[
        (
            "<div class='admonition note'><p class=admonition-title>Note<p>a</div>",
            "> **Note**\n>\n> a",
        ),
        ("<div class=note><div class=label>Note</div><p>a</div>", "> **Note**\n>\n> a"),
        (
            "<div class=headertitle><div class=title>T</div></div><a href=#h><img alt=top src=u></a>",
            "# T",
        ),
        ("<div class='alert alert-warning'>a</div>", "> [!WARNING]\n>\n> a"),
        ("<figure><img src=/i><figcaption>a</figcaption></figure>", "![](https://a.test/i)\n\na"),
    ]);
}
