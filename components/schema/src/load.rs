//! Reads a schema's JSON, and names the place of its first fault.

use std::fmt::Display;

use serde_json::Value;

use crate::{Column, Edit, Field, Pattern, Query, Reading, Schema, Shape};

#[rustfmt::skip]
const SCHEMA_KEYS: &[&str] =
    &["base_selector", "fields", "base_fields", "name", "description", "baseSelector", "baseFields"];
#[rustfmt::skip]
const FIELD_KEYS: &[&str] = &[
    "name", "selector", "type", "attr", "attribute", "pattern", "group", "fields", "source",
    "default", "transform", "description",
];
const TYPES: &str =
    "text, attr, attribute, html, xpath, regex, markdown, nested, list, nested_list";
const NO_CODE: &str = "would run code, which a schema cannot do";

impl Schema {
    /// The error is a sentence that starts with the fault's place, such as `fields[2].selector`.
    pub fn parse(json: &str) -> Result<Self, String> {
        let value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("the schema is not valid JSON: {error}"))?;
        let schema = Place { value: &value, path: String::new() };
        schema.has_only(SCHEMA_KEYS)?;
        let base = schema.either("base_selector", "baseSelector")?;
        let base = base.map(|base| base.query(Query::parse, true)).transpose()?.flatten();
        let lists = [schema.either("base_fields", "baseFields")?, schema.get("fields")];
        Ok(Self { base, columns: schema.columns(lists.into_iter().flatten())? })
    }
}

/// A value of the schema, and the way to it.
#[derive(Clone)]
struct Place<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Place<'a> {
    fn fault(&self, what: impl Display) -> String {
        format!("{}: {what}", if self.path.is_empty() { "the schema" } else { &self.path })
    }

    fn child(&self, key: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { value: &self.value[key], path: format!("{}{dot}{key}", self.path) }
    }

    /// A key whose value is `null` counts as absent.
    fn get(&self, key: &str) -> Option<Self> {
        Some(self.child(key)).filter(|child| !child.value.is_null())
    }

    fn require(&self, key: &str) -> Result<Self, String> {
        self.get(key).ok_or_else(|| self.child(key).fault("is missing"))
    }

    /// A key with two spellings.
    fn either(&self, key: &str, other: &str) -> Result<Option<Self>, String> {
        match (self.get(key), self.get(other)) {
            (Some(first), Some(second)) if first.value != second.value => {
                Err(second.fault(format!("says something other than `{key}`; give only one")))
            }
            (first, second) => Ok(first.or(second)),
        }
    }

    fn has_only(&self, known: &[&str]) -> Result<(), String> {
        let object = self.value.as_object().ok_or_else(|| self.fault("must be an object"))?;
        let Some(key) = object.keys().find(|key| !known.contains(&key.as_str())) else {
            return Ok(());
        };
        Err(self
            .child(key)
            .fault(format!("unknown key `{key}`; the keys are {}", known.join(", "))))
    }

    fn string(&self) -> Result<&'a str, String> {
        self.value.as_str().ok_or_else(|| self.fault("must be a string"))
    }

    /// A list's items, or else the value itself.
    fn items(self) -> Vec<Self> {
        let Some(list) = self.value.as_array() else { return vec![self] };
        let item = |(index, value)| Self { value, path: format!("{}[{index}]", self.path) };
        list.iter().enumerate().map(item).collect()
    }

    /// A blank selector is no selector.
    fn query(
        &self,
        parse: fn(&str) -> Result<Query, String>,
        needs_nodes: bool,
    ) -> Result<Option<Query>, String> {
        let text = self.string()?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let query = parse(text).map_err(|fault| self.fault(fault))?;
        if needs_nodes && !query.gives_nodes() {
            return Err(self.fault(format!("the XPath `{text}` gives a value, not elements")));
        }
        Ok(Some(query))
    }

    fn columns(&self, lists: impl IntoIterator<Item = Self>) -> Result<Vec<Column>, String> {
        let mut columns = Vec::<Column>::new();
        for list in lists {
            if !list.value.is_array() {
                return Err(list.fault("must be a list of fields"));
            }
            for place in list.items() {
                let (field, name) = (place.field()?, place.require("name")?);
                let (key, name) = (format!("{}:", name.value), name.string()?);
                match columns.iter_mut().find(|column| column.name == name) {
                    Some(column) => column.fields.push(field),
                    None => columns.push(Column { name: name.into(), key, fields: vec![field] }),
                }
            }
        }
        if columns.is_empty() {
            return Err(self.child("fields").fault("needs at least one field"));
        }
        Ok(columns)
    }

    fn field(&self) -> Result<Field, String> {
        let types = self.get("type").map(Self::items).unwrap_or_default();
        self.refuse_code(&types)?;
        self.has_only(FIELD_KEYS)?;
        let kind = types.first().map_or(Ok(self.implied_type()), Place::string)?;
        let later = types.get(1..).unwrap_or_default();
        let is_list = matches!(kind, "list" | "nested_list");
        let fields = self.get("fields");
        let attribute_or_text = || Ok::<_, String>(self.attribute()?.unwrap_or(Reading::Text));
        let shape = match (kind, later) {
            ("list", []) if fields.is_none() => self.text(attribute_or_text()?, later)?,
            ("nested" | "list" | "nested_list", []) => Shape::Record(self.columns(fields)?),
            ("attr" | "attribute", _) => {
                let missing = || self.child(kind).fault("is missing; it names the attribute");
                self.text(self.attribute()?.ok_or_else(missing)?, later)?
            }
            ("html", _) => self.text(Reading::Html, later)?,
            ("markdown", _) => self.text(Reading::Markdown, later)?,
            ("xpath", _) => self.text(Reading::Text, later)?,
            ("regex", _) => self.text(attribute_or_text()?, &types)?,
            _ => self.text(Reading::Text, &types)?,
        };
        let query = |key, parse, needs_nodes| {
            self.get(key).map_or(Ok(None), |place| place.query(parse, needs_nodes))
        };
        let parse = if kind == "xpath" { Query::xpath } else { Query::parse };
        Ok(Field {
            source: query("source", Query::sibling as fn(&str) -> _, true)?,
            selector: query("selector", parse, !matches!(shape, Shape::Text(Reading::Text, _)))?,
            is_list,
            shape,
            default: self.get("default").map(|default| default.value.to_string()),
        })
    }

    /// What a field with no `type` must mean by its other keys.
    fn implied_type(&self) -> &'static str {
        let has = |key| self.get(key).is_some();
        match () {
            () if has("fields") => "nested",
            () if has("attr") || has("attribute") => "attr",
            () => "text",
        }
    }

    fn refuse_code(&self, types: &[Place<'_>]) -> Result<(), String> {
        let name = &self.value["name"];
        let is_code =
            |kind: &&Place<'_>| matches!(kind.value.as_str(), Some("computed" | "js" | "eval"));
        if let Some(kind) = types.iter().find(is_code) {
            return Err(kind.fault(format!("the field {name} of type {} {NO_CODE}", kind.value)));
        }
        let code = ["expression", "function"].iter().find_map(|key| self.get(key));
        code.map_or(Ok(()), |code| Err(code.fault(format!("the field {name} {NO_CODE}"))))
    }

    fn attribute(&self) -> Result<Option<Reading>, String> {
        let name = self.either("attr", "attribute")?.map(|name| name.string()).transpose()?;
        Ok(name
            .filter(|name| !name.is_empty())
            .map(|name| Reading::Attribute(name.to_ascii_lowercase())))
    }

    /// `reading`, then the field's remaining types or else its pattern, then its transforms.
    fn text(&self, reading: Reading, types: &[Place<'_>]) -> Result<Shape, String> {
        let mut edits = Vec::new();
        for kind in types {
            match kind.string()? {
                "text" => {}
                "regex" => edits.push(Edit::Capture(self.pattern()?.into())),
                name if TYPES.split(", ").any(|known| known == name) => {
                    return Err(
                        kind.fault(format!("`{name}` cannot stand here in a list of types"))
                    );
                }
                name => return Err(kind.fault(format!("unknown type `{name}`; use {TYPES}"))),
            }
        }
        if edits.is_empty() && self.get("pattern").is_some_and(|it| it.value != "") {
            edits.push(Edit::Capture(self.pattern()?.into()));
        }
        for transform in self.get("transform").map(Self::items).unwrap_or_default() {
            edits.push(match transform.string()? {
                "lowercase" => Edit::Lowercase,
                "uppercase" => Edit::Uppercase,
                "strip" => Edit::Strip,
                name => {
                    let known = "lowercase, uppercase or strip";
                    return Err(transform.fault(format!("unknown transform `{name}`; use {known}")));
                }
            });
        }
        Ok(Shape::Text(reading, edits))
    }

    fn pattern(&self) -> Result<Pattern, String> {
        let text = self.require("pattern")?;
        let pattern = Pattern::parse(text.string()?).map_err(|fault| text.fault(fault))?;
        let Some(group) = self.get("group") else { return Ok(pattern) };
        pattern.with_group(group.value).map_err(|fault| group.fault(fault))
    }
}
