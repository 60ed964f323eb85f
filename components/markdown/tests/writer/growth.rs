//! Extreme pages give output in proportion, on a small stack.

use crate::markdown;

#[test]
fn output_is_in_proportion_to_input() {
    let nested = "<blockquote>|<ul><li>|<table><tr><th>x<th>|<em><strong>|<math><msqrt>|<code><a href=x>|\
        <div class='tabs admonition gutter'>|<table><caption>";
    let mut pages: Vec<_> =
        nested.split('|').map(|open| open.repeat(600) + &"<p>x y".repeat(2000)).collect();
    pages.extend([
        format!("<table>{}", "<tr><th colspan=99999 rowspan=99999>x<td>y".repeat(5000)),
        format!("<table><tr>{}{}", "<th rowspan=0>x".repeat(5000), "<tr><td>y".repeat(5000)),
        format!("<table><tr>{}{}", "<th>x".repeat(5000), "<tr><td colspan=999><td>y".repeat(5000)),
        format!("<a href={}>{}", "x".repeat(20_000), "<h2>x</h2><p>y</p>".repeat(5000)),
        "<code>x</code><b>y.</b>z".repeat(20_000),
        format!("<p><a href={}>{}", "x".repeat(5000), "<p>y".repeat(2000)),
        "<code>x</code>".repeat(50_000),
        "$a \\( [ * ` < &".repeat(50_000),
    ]);
    let small_stack = std::thread::Builder::new().stack_size(256 * 1024);
    let run = move || {
        for page in pages {
            let length = markdown(&page).len();
            assert!(length > 0 && length < page.len() * 12, "{length} from {}", &page[..60]);
        }
    };
    small_stack.spawn(run).unwrap().join().unwrap();
}
