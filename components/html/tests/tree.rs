//! What the tree keeps and leaves out, and its limits.

use sitesheaf_html::{Document, MAX_DEPTH, NodeId, NodeSet, Tag, parse};

fn first(page: &Document, tag: Tag) -> NodeId {
    page.descendants(page.root()).find(|&node| page.tag(node) == tag).unwrap()
}

fn depth(page: &Document) -> usize {
    page.descendants(page.root()).map(|node| page.ancestors(node).count()).max().unwrap()
}

#[test]
fn data_stays_and_decoration_goes() {
    let page = parse(
        "<body><script>a<b</script><noscript><i>1</i></noscript><template><p>2</p></template>\
         <math><mi>3</mi></math><svg><text>x</text></svg><style>y</style><!--z--><svg><g><p>4",
    );
    assert_eq!(page.text_content(page.root()), "a<b1234");
    assert_eq!(page.name(page.first_child(first(&page, Tag::Math)).unwrap()), "mi");
    assert_eq!(page.parent(first(&page, Tag::I)), Some(first(&page, Tag::Noscript)));
}

#[test]
fn attributes_are_decoded_and_the_first_of_a_name_wins() {
    let page =
        parse("<body id=a><a HREF='?x&amp;y&copy=1' href=no class='p  q'><body id=b lang=c>");
    let link = first(&page, Tag::A);
    assert_eq!(page.attr(link, "href").unwrap(), "?x&y&copy=1");
    assert_eq!(page.classes(link).collect::<Vec<_>>(), ["p", "q"]);
    assert_eq!(["id", "lang"].map(|name| page.attr(page.body(), name).unwrap()), ["a", "c"]);
}

#[test]
fn misplaced_markup_is_repaired_as_in_browsers() {
    let page = parse("<table>a<tr><td>c</td></tr>b</table><b>d<p>e</b>f");
    let parts: Vec<_> = page.children(page.body()).map(|node| page.text_content(node)).collect();
    assert_eq!(parts, ["ab", "c", "d", "ef"]);
}

#[test]
fn a_frame_left_open_in_a_noscript_does_not_swallow_the_page() {
    for start in ["<body>", "<body><table><tr><td><b><b>", "<head>"] {
        let page = parse(format!("{start}<noscript><iframe src=/t /></noscript><p>Kept"));
        assert_eq!(page.text_content(first(&page, Tag::P)), "Kept", "{start}");
    }
    let page = parse("<iframe><noscript></noscript><p>Fallback</iframe><p>Kept");
    assert_eq!(page.text_content(first(&page, Tag::P)), "Kept");
}

#[test]
fn a_set_holds_what_was_inserted() {
    let page = parse("<p>".repeat(100) + "<hr>");
    let (mut set, rule) = (NodeSet::default(), first(&page, Tag::Hr));
    set.insert(rule);
    assert!(page.descendants(page.root()).filter(|&node| set.contains(node)).eq([rule]));
    set.remove(rule);
    assert!(!set.contains(rule));
}

#[test]
fn deep_nesting_is_flattened_and_closes_where_it_should() {
    let deep = "<div>x".repeat(2_000) + &"</div>".repeat(2_000);
    let page = parse(format!("<div id=outer>{deep}<hr></div>"));
    assert_eq!(depth(&page), MAX_DEPTH + 1);
    assert_eq!(page.text_content(page.root()).len(), 2_000);
    assert_eq!(page.attr(page.parent(first(&page, Tag::Hr)).unwrap(), "id").unwrap(), "outer");
}

#[test]
fn no_pattern_makes_the_tree_deep_or_large() {
    let patterns = [
        "<b a=#>x",
        "<table><td>x",
        "<p><i a=#>x</p>",
        "<b><i><div>x</b>",
        "</body><ul><li>x",
        "<template>x",
        "<math><mi>x",
        "<body a#>x",
        "<a><div>x",
        "<form><div></form>x",
    ];
    for pattern in patterns {
        let source: String = (0..3_000).map(|n| pattern.replace('#', &n.to_string())).collect();
        let page = parse(source.as_str());
        assert!(depth(&page) <= 4 * MAX_DEPTH, "{pattern}: depth {}", depth(&page));
        assert!(page.id_limit() < source.len() + 5_000, "{pattern}: {} nodes", page.id_limit());
        assert_eq!(page.text_content(page.root()).len(), 3_000, "{pattern}");
    }
}
