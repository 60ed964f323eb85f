//! `selector` and `exclude`.

use super::*;

const HTML: &str =
    "<nav>n</nav><div id=m class='x y'><p>a</p><p lang=en-GB>b <i>c</i></p><p>d</p></div>";

fn select(selector: Option<&str>, exclude: &[&str]) -> Result<Result<String, Absence>, String> {
    let (selector, exclude) =
        (selector.map(String::from), exclude.iter().map(|&list| list.into()).collect());
    Ok(extract(source(HTML), &Options { selector, exclude, ..options() })?.content)
}

#[test]
fn matches_are_the_content_once_each_in_page_order() {
    for (selector, expected) in [
        ("p:last-child, NAV", "n\n\nd\n"),
        ("#m, .y > p", "a\n\nb c\n\nd\n"),
        ("p:has(> i)", "b c\n"),
        ("p:nth-child(odd):not(:first-child)", "d\n"),
        ("[lang|=en] + :is(p, li)", "d\n"),
    ] {
        assert_eq!(select(Some(selector), &[]), Ok(Ok(expected.into())), "{selector}");
    }
    assert_eq!(select(Some("table"), &[]), Ok(Err(Absence::Empty)));
}

#[test]
fn exclusion_outranks_everything() {
    assert_eq!(select(None, &["i", "p:first-child"]), Ok(Ok("b\n\nd\n".into())));
    assert_eq!(select(Some("p"), &["#m"]), Ok(Err(Absence::Empty)));
    assert_eq!(select(None, &["html"]), Ok(Err(Absence::Empty)));
}

#[test]
fn a_bad_selector_is_named_with_its_place() {
    for bad in ["", "p >", "a:hover", "p[", ".", ":is(p, !)"] {
        for error in [select(Some(bad), &[]).unwrap_err(), select(None, &[bad]).unwrap_err()] {
            assert!(error.contains(&format!("`{bad}`")) && error.contains("column"), "{error}");
        }
    }
    assert!(select(Some(&":not(".repeat(9_999)), &[]).unwrap_err().contains("more than 64"));
}
