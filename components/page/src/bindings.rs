//! The WIT `page` world. Its types are also this library's, so nothing is converted at the boundary.

wit_bindgen::generate!({ path: "../../wit", world: "page", additional_derives: [PartialEq] });

#[cfg(target_family = "wasm")]
mod component {
    use super::exports::sitesheaf::parse::extract::{self, Options, Page, Source};
    use super::exports::sitesheaf::parse::select::{self, Selection};

    /// Faster than the default, and it reuses what one page freed for the next.
    #[global_allocator]
    static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

    struct Component;

    impl extract::Guest for Component {
        fn extract(source: Source, options: Options) -> Result<Page, String> {
            crate::extract(source, &options)
        }
    }

    impl select::Guest for Component {
        fn check(schema: String) -> Result<Vec<String>, String> {
            crate::check(&schema)
        }

        fn select(source: Source, options: Options, schema: String) -> Result<Selection, String> {
            crate::select(source, &options, &schema)
        }
    }

    super::export!(Component with_types_in super);
}
