//! `select`, and what is still reported when no content is asked for.

use sitesheaf_page::{check, select};

use super::*;

const SCHEMA: &str =
    r#"{"fields": [{"name": "z", "selector": "[data-z]", "type": "attr", "attr": "data-z"}]}"#;
const SHELL: &str = "<div id=root></div><script src=app.js></script>";

fn no_content() -> Options {
    Options { format: Format::None, ..options() }
}

#[test]
fn the_schema_sees_what_the_options_drop() {
    let options = Options { exclude: vec!["nav".into()], ..options() };
    let found =
        select(source(format!("<nav data-z=1>Menu</nav><p>{PROSE}")), &options, SCHEMA).unwrap();
    assert_eq!(found.records, r#"[{"z":"1"}]"#);
    assert_eq!(found.page.content, Ok(format!("{PROSE}\n")));
    assert_eq!(select(source("%PDF-1.7\n"), &options, SCHEMA).unwrap().records, "[]");
}

#[test]
fn each_schema_is_checked_for_itself() {
    assert_eq!(check(SCHEMA).unwrap(), ["z"]);
    assert!(check("{}").is_err());
    assert_eq!(
        check(r#"{"fields": [{"name": "b"}], "baseFields": [{"name": "c"}]}"#).unwrap(),
        ["c", "b"]
    );
}

#[test]
fn stand_ins_are_reported_without_content() {
    let content = |html: &str| extract(source(html), &no_content()).unwrap().content;
    let refresh = "<meta http-equiv=refresh content='0; url=/new'>";
    assert_eq!(content(refresh), Err(Absence::Refresh("https://a.test/new".into())));
    assert_eq!(content("<title>Just a moment...</title>"), Err(Absence::Challenge));
    assert_eq!(content(SHELL), Ok(String::new()));
}

#[test]
fn a_shell_is_reported_only_if_the_schema_finds_nothing() {
    let content = |html: &str| select(source(html), &no_content(), SCHEMA).unwrap().page.content;
    assert_eq!(content(SHELL), Err(Absence::ScriptShell));
    assert_eq!(content(&format!("<meta data-z=1>{SHELL}")), Ok(String::new()));
}
