//! A field's regular expression, and the group that it captures.

use std::cell::RefCell;

use regex_automata::PatternID;
use regex_automata::nfa::thompson::pikevm::{Cache, PikeVM};
use regex_automata::nfa::thompson::{Compiler, Config};
use regex_syntax::Error;
use serde_json::Value;

const LARGEST_PROGRAM_MIB: usize = 10;

pub struct Pattern {
    machine: PikeVM,
    cache: RefCell<Cache>,
    group: usize,
}

impl Pattern {
    /// Captures the first group, or the whole match if there is none.
    pub fn parse(text: &str) -> Result<Self, String> {
        let syntax = regex_syntax::parse(text).map_err(|error| {
            let (fault, span) = match &error {
                Error::Parse(error) => (error.kind().to_string(), error.span()),
                Error::Translate(error) => (error.kind().to_string(), error.span()),
                other => return other.to_string(),
            };
            format!("the regex `{text}` is wrong near column {}: {fault}", span.start.column)
        })?;
        let limit = Config::new().nfa_size_limit(Some(LARGEST_PROGRAM_MIB << 20));
        let program = Compiler::new().configure(limit).build_from_hir(&syntax);
        let machine = program.and_then(PikeVM::new_from_nfa).map_err(|_| {
            format!("the regex `{text}` compiles to more than {LARGEST_PROGRAM_MIB} MiB")
        })?;
        let group = syntax.properties().explicit_captures_len().min(1);
        Ok(Self { cache: machine.create_cache().into(), machine, group })
    }

    /// Captures the group with this number or name instead.
    pub fn with_group(self, wanted: &Value) -> Result<Self, String> {
        let groups = self.machine.get_nfa().group_info();
        let group = match wanted {
            Value::String(name) => groups.to_index(PatternID::ZERO, name),
            number => number.as_u64().and_then(|number| number.try_into().ok()),
        };
        let group = group.filter(|&group| group < groups.group_len(PatternID::ZERO));
        Ok(Self { group: group.ok_or_else(|| format!("the regex has no group {wanted}"))?, ..self })
    }

    pub fn capture<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut captures = self.machine.create_captures();
        self.machine.captures(&mut self.cache.borrow_mut(), text, &mut captures);
        text.get(captures.get_group(self.group)?.range())
    }
}
