//! Any text can be tried as a schema, a selector or a regex, and what loads gives valid JSON.
#![no_main]

use serde_json::{Value, json};
use sitesheaf_fuzz::cut;
use sitesheaf_schema::Schema;

const PAGE: &str = include_str!("../../../components/schema/tests/pages/shop.html");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, more) = cut(bytes);
    let Ok(text) = str::from_utf8(text) else { return };
    let field = match bytes.len() % 8 {
        0 => json!({"name": "v", "type": "regex", "pattern": text}),
        1 => json!({"name": "v", "type": "html", "source": text}),
        2 => json!({"name": "v", "type": "markdown", "selector": text}),
        3 | 4 => json!({"name": "v", "type": "list", "selector": text}),
        _ => json!({"name": "v", "type": "xpath", "selector": text}),
    };
    let around = json!({"base_selector": "body, div", "fields": [field]}).to_string();
    for schema in [text, &around].into_iter().flat_map(Schema::parse) {
        let page = sitesheaf_html::parse(PAGE.to_owned() + &String::from_utf8_lossy(more));
        let json = schema.records(&page, "https://a.test/".parse().ok().as_ref()).json;
        for record in serde_json::from_str::<Vec<Value>>(&json).expect(&json) {
            assert!(schema.names().all(|name| record.get(name).is_some()), "{json}");
        }
    }
});
