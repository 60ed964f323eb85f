//! Schemas through their public interface. `peers/compare.py` holds them against lxml and crawl4ai.

use serde_json::{Value, json};
use sitesheaf_schema::Schema;

const SHOP: &str = include_str!("pages/shop.html");

fn records(page: &str, schema: &Value) -> Value {
    let base = "https://a.test/".parse().ok();
    let schema = Schema::parse(&schema.to_string()).unwrap();
    serde_json::from_str(&schema.records(&sitesheaf_html::parse(page), base.as_ref()).json).unwrap()
}

/// The value of one field, with the whole page as the record.
fn value(page: &str, mut field: Value) -> Value {
    field["name"] = "v".into();
    records(page, &json!({"fields": [field]}))[0]["v"].take()
}

fn fault(schema: &str) -> String {
    Schema::parse(schema).err().expect(schema)
}

#[test]
fn crawl4ai_schemas_load_as_they_are() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("cases.json")).unwrap();
    for case in cases {
        let page = if case["page"] == "shop.html" { SHOP } else { include_str!("pages/news.html") };
        assert_eq!(records(page, &case["schema"]), case["records"]);
    }
}

#[test]
fn fields_see_the_whole_page() {
    for (field, expected) in [
        (json!({"selector": "meta[name]", "type": "attr", "attr": "content"}), json!("Ada")),
        (json!({"selector": "a", "attribute": "href"}), json!("/barley?a=1&b=2")),
        (json!({"selector": "a", "attr": "href", "pattern": r"\w+"}), json!("barley")),
        (
            json!({"selector": "a", "type": "list", "attr": "href", "pattern": r"\w+"}),
            json!(["barley", "rye"]),
        ),
        (
            json!({"selector": "li", "fields": [{"name": "b", "selector": "b"}]}),
            json!({"b": "Sow"}),
        ),
        (json!({"selector": "body > script", "type": "regex", "pattern": r"\d+"}), json!("12")),
        (json!({"selector": "[hidden]", "type": "regex", "pattern": r"(?i)\bå\w+"}), json!("Åse")),
        (
            json!({"selector": "a", "type": "list", "attr": "href"}),
            json!(["/barley?a=1&b=2", "/rye"]),
        ),
        (
            json!({"selector": "//li/b", "type": "list", "transform": "uppercase"}),
            json!(["SOW", "CUT"]),
        ),
        (
            json!({"selector": "div + div a", "type": "markdown"}),
            json!("[Rye](https://a.test/rye)"),
        ),
        (json!({"selector": "table", "type": "list", "default": [1]}), json!([1])),
        (json!({"selector": ".price"}), json!("£4.50")),
        (json!({"selector": "table"}), json!(null)),
    ] {
        assert_eq!(value(SHOP, field.clone()), expected, "{field}");
    }
}

#[test]
fn a_field_reads_what_its_author_meant() {
    let page = "<h2>Shop</h2><div>\n <a href=/p/11>Top 5</a> Berlin\n<h2>Mug</h2>\
        <b>$19<sup>99</sup></b><i>10<sup>23</sup></i></div>";
    for (mut field, expected) in [
        (json!({"selector": "//h3 | //h2"}), "Mug"),
        (json!({"selector": ".//h3 | (//h2)"}), "Shop"),
        (json!({"selector": "a", "type": "regex", "attr": "", "pattern": r"\d+"}), "5"),
        (json!({"selector": "string(//h2)"}), "Shop"),
        (json!({"selector": "./text()"}), "Berlin"),
        (json!({"selector": "a", "type": "regex", "attr": "href", "pattern": r"\d+"}), "11"),
        (json!({"selector": "a", "type": "attr", "attr": "href", "pattern": r"\d+"}), "11"),
        (json!({"selector": "a", "type": "text", "pattern": r"\d+"}), "5"),
        (json!({"selector": "b"}), "$19.99"),
        (json!({"selector": "i"}), "1023"),
    ] {
        field["name"] = "v".into();
        let schema = json!({"base_selector": "div", "fields": [field]});
        assert_eq!(records(page, &schema), json!([{"v": expected}]), "{schema}");
    }
    for slip in ["tr > td[2]", "div > a/@href", "h2 + p[1]", "ul > li > a[1]"] {
        let schema = json!({"fields": [{"name": "v", "selector": slip}]});
        assert!(fault(&schema.to_string()).contains("write `/`"), "{slip}");
    }
}

#[test]
fn xpath_follows_its_specification() {
    for (xpath, expected) in [
        ("//div[2]/@data-sku", "R2"),
        ("//li[last()]/text()", "August"),
        ("(//b)[last()]/preceding::b[2]", "Åse"),
        ("name(//em/ancestor::*[2])", "h2"),
        ("name(//div/@class/following::*)", "h2"),
        ("count(//li/following-sibling::* | //li/preceding-sibling::* | //comment())", "2"),
        ("count(//*[lang('EN')][self::div]) div 4 - -1", "1.5"),
        ("concat(round(-0.4), round(-2.5), 1 div 0, number('1e3'), 5 mod -2)", "0-2InfinityNaN1"),
        ("concat(substring('12345', 1.5, 2.6), translate('--aaa--', 'abc-', 'ABC'))", "234AAA"),
        ("(//b) = 'Cut' and (//b) != 'Cut' and not((//table) != '')", "true"),
    ] {
        assert_eq!(value(SHOP, json!({"type": "xpath", "selector": xpath})), expected, "{xpath}");
    }
}

#[test]
fn each_of_many_records_reads_its_neighbours() {
    let page = format!("<div><h2>top</h2>{}<h3>end</h3>", "<p><b>x</b></p>".repeat(50_000));
    let selectors = [
        ("following-sibling::h3", "end"),
        ("following-sibling::*/self::h3", "end"),
        ("preceding::*[not(self::p or self::b)][1]", "top"),
        ("../h2", "top"),
        ("//b", "x"),
        ("count(preceding-sibling::p) + count(following-sibling::p)", "49999"),
    ];
    let fields = selectors.map(|(xpath, _)| json!({"name": xpath, "selector": xpath}));
    let found =
        records(&page, &json!({"base_selector": "h2 ~ p:has(b):has(~ h3)", "fields": fields}));
    assert_eq!(found, json!(vec![Value::from_iter(selectors); 50_000]));
}

#[test]
fn later_siblings_match_as_they_do_without_rewriting() {
    let list = |selector: &str| value(SHOP, json!({"selector": selector, "type": "list"}));
    for selector in [
        "h2 ~ *",
        "[class~=item] > h2 ~ span ~ ul li, b~i",
        "div > :not(span ~ *):not([title='~(']) ",
        ":has(~ ul > li ~ li b)",
        "div:has(> h2 ~ p ~ ul, > table)",
        "span:HAS(~ :is(h2 ~ p))",
    ] {
        // A comment turns the rewriting off.
        assert_eq!(list(selector), list(&format!("/**/{selector}")), "{selector}");
        assert_ne!(list(selector), json!([]), "{selector}");
    }
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (field, start) in [
        (json!({"selector": "p >"}), "selector: the selector `p >`"),
        (json!({"selector": "td[colspan=2]"}), "selector: the selector"),
        (json!({"selector": "span.tag[2]"}), "selector: the selector `span.tag[2]`"),
        (json!({"selector": "//p["}), "selector: the XPath `//p[` ends too early near column 5"),
        (json!({"selector": "//p[matches(., 'a')]"}), "selector: the XPath"),
        (json!({"selector": "count(p)", "type": "html"}), "selector: the XPath `count(p)` gives"),
        (json!({"selector": "(".repeat(9_999)}), "selector: the XPath"),
        (
            json!({"type": "regex", "pattern": "a("}),
            "pattern: the regex `a(` is wrong near column 2",
        ),
        (json!({"type": "regex", "pattern": "(a)", "group": 2}), "group: the regex has no group 2"),
        (json!({"type": ["text", "txt"]}), "type[1]: unknown type `txt`"),
        (json!({"type": "attr"}), "attr: is missing"),
        (json!({"type": "computed"}), r#"type: the field "b" of type "computed" would run code"#),
        (json!({"type": "nested", "fields": [{}]}), "fields[0].name: is missing"),
        (json!({"selecter": "p"}), "selecter: unknown key"),
    ] {
        let mut schema = json!({"fields": [{"name": "a"}, field]});
        schema["fields"][1]["name"] = "b".into();
        let fault = fault(&schema.to_string());
        assert!(fault.starts_with(&format!("fields[1].{start}")), "{fault}");
    }
    assert!(fault("\u{feff}{\n\"fields\": }").contains("line 2 column 11"));
}

#[test]
fn every_part_of_an_xpath_is_refused_or_runs() {
    let whole =
        "(//a[@href != 'é' and -1.5 < last()]/../@* | id(\"x\")/preceding::node()[2])[1]//.";
    let cuts: Vec<_> = whole.char_indices().map(|(at, _)| at).collect();
    let parts =
        cuts.iter().flat_map(|&from| cuts.iter().filter_map(move |&to| whole.get(from..to)));
    for part in parts {
        let schema = json!({"fields": [{"name": "v", "type": "xpath", "selector": part}]});
        match Schema::parse(&schema.to_string()) {
            Ok(_) => assert!(records(SHOP, &schema)[0].is_object()),
            Err(fault) => assert!(fault.contains("column"), "{fault}"),
        }
    }
}
