//! Rewrites a component so that it counts its steps, and traps when a call has taken too many.
//!
//! wasmtime's clock is checked at the same places, but by a call that may return, and saving
//! registers around it takes a fifth of a page's time. A count that only traps takes a twentieth.

use std::convert::Infallible;

use sitesheaf_engine::Failure;
use wasm_encoder::reencode::{Error, Reencode, ReencodeComponent, utils};
use wasm_encoder::{
    BlockType, CodeSection, Component, ConstExpr, ExportSection, Function, GlobalSection,
    GlobalType, ImportSection, Instruction, ValType,
};
use wasmparser::{Export, FunctionBody, GlobalSectionReader, ImportSectionReader, Parser, TypeRef};
use wasmtime::Trap;

/// A step is a call, a turn of a loop, or copying or filling this many bytes.
const BYTES_TO_A_STEP: i32 = 32;

/// The module that is being rewritten. Only the one with the program has globals, and so is counted:
/// the others pass calls on.
#[derive(Default)]
struct Meter {
    steps: i32,
    /// The indexes that the next function and global will get.
    function: u32,
    global: u32,
    /// The global with the steps that are left. The next one is for scratch.
    left: Option<u32>,
    /// The functions that the host calls after each result, which restore the steps.
    endings: Vec<u32>,
}

pub fn metered(wasm: &[u8], steps: i32) -> wasmtime::Result<Vec<u8>> {
    let mut component = Component::new();
    Meter { steps, ..Meter::default() }.parse_component(&mut component, Parser::new(0), wasm)?;
    Ok(component.finish())
}

/// A panic gives the same trap.
pub fn may_have_run_out(failure: &Failure) -> bool {
    matches!(failure, Failure::Parser(cause) if *cause == Trap::UnreachableCodeReached.to_string())
}

impl ReencodeComponent for Meter {
    fn push_depth(&mut self) {
        *self = Self { steps: self.steps, ..Self::default() };
    }
}

impl Reencode for Meter {
    type Error = Infallible;

    fn parse_import_section(
        &mut self,
        imports: &mut ImportSection,
        section: ImportSectionReader<'_>,
    ) -> Result<(), Error> {
        for import in section.clone().into_imports() {
            let kind = import?.ty;
            self.function += u32::from(matches!(kind, TypeRef::Func(_)));
            self.global += u32::from(matches!(kind, TypeRef::Global(_)));
        }
        utils::parse_import_section(self, imports, section)
    }

    fn parse_global_section(
        &mut self,
        globals: &mut GlobalSection,
        section: GlobalSectionReader<'_>,
    ) -> Result<(), Error> {
        utils::parse_global_section(self, globals, section)?;
        self.left = Some(self.global + globals.len());
        let kind = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
        let start = ConstExpr::i32_const(self.steps);
        globals.global(kind, &start).global(kind, &start);
        Ok(())
    }

    fn parse_export(&mut self, exports: &mut ExportSection, it: Export<'_>) -> Result<(), Error> {
        self.endings.extend(it.name.starts_with("cabi_post_").then_some(it.index));
        utils::parse_export(self, exports, it)
    }

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: FunctionBody<'_>,
    ) -> Result<(), Error> {
        let Some(left) = self.left else { return utils::parse_function_body(self, code, body) };
        let mut function = self.new_function_with_parsed_locals(&body)?;
        if self.endings.contains(&self.function) {
            function.instructions().i32_const(self.steps).global_set(left);
        }
        self.function += 1;
        step(&mut function, left);
        let mut reader = body.get_operators_reader()?;
        while !reader.eof() {
            let instruction = self.parse_instruction(&mut reader)?;
            if let Instruction::MemoryCopy { .. } | Instruction::MemoryFill(_) = instruction {
                charge_length(&mut function, left);
            }
            function.instruction(&instruction);
            if let Instruction::Loop(_) = instruction {
                step(&mut function, left);
            }
        }
        code.function(&function);
        Ok(())
    }
}

fn step(function: &mut Function, left: u32) {
    let mut add = function.instructions();
    add.global_get(left).i32_const(1).i32_sub().global_set(left);
    add.global_get(left).i32_const(0).i32_lt_s().if_(BlockType::Empty).unreachable().end();
}

/// Leaves the length on the stack, where it is.
fn charge_length(function: &mut Function, left: u32) {
    let (mut add, length) = (function.instructions(), left + 1);
    add.global_set(length).global_get(length);
    add.global_get(left).global_get(length).i32_const(BYTES_TO_A_STEP).i32_div_u();
    add.i32_sub().global_set(left);
}

#[cfg(test)]
mod tests {
    use wasmtime::component::{Component, Linker};
    use wasmtime::{Engine, Store};

    use super::*;

    const GUEST: &str = r#"(component
        (core module $m
            (memory 1)
            (global (mut i32) (i32.const 0))
            (func (export "turn") (param i32)
                (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
            (func $branch (export "branch") (param i32)
                (if (local.get 0) (then
                    (call $branch (i32.sub (local.get 0) (i32.const 1)))
                    (call $branch (i32.sub (local.get 0) (i32.const 1))))))
            (func (export "copy") (param i32) (memory.copy (i32.const 0) (i32.const 1) (local.get 0)))
            (func (export "cabi_post_any")))
        (core instance $i (instantiate $m))
        (func (export "turn") (param "n" u32)
            (canon lift (core func $i "turn") (post-return (core func $i "cabi_post_any"))))
        (func (export "branch") (param "n" u32) (canon lift (core func $i "branch")))
        (func (export "copy") (param "n" u32) (canon lift (core func $i "copy"))))"#;

    /// Whether one instance with 1,000 steps gets through all the calls.
    fn finishes(name: &str, sizes: &[u32]) -> bool {
        let (engine, wasm) = (Engine::default(), wat::parse_str(GUEST).unwrap());
        let component = Component::new(&engine, metered(&wasm, 1000).unwrap()).unwrap();
        let mut store = Store::new(&engine, ());
        let instance = Linker::new(&engine).instantiate(&mut store, &component).unwrap();
        let function = instance.get_typed_func::<(u32,), ()>(&mut store, name).unwrap();
        let ended = sizes.iter().try_for_each(|&size| function.call(&mut store, (size,)));
        ended.map_err(|error| assert!(may_have_run_out(&crate::sandbox::failure(error)))).is_ok()
    }

    #[test]
    fn loops_calls_and_copies_all_count() {
        assert!(finishes("turn", &[900]) && !finishes("turn", &[1100]));
        assert!(finishes("branch", &[8]) && !finishes("branch", &[60]));
        assert!(finishes("copy", &[20_000, 0]) && !finishes("copy", &[40_000, 0]));
    }

    #[test]
    fn each_result_restores_the_steps() {
        assert!(finishes("turn", &[900; 5]));
    }
}
