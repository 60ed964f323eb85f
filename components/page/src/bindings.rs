//! The WIT `page` world. Its types are also this library's, so nothing is converted at the boundary.

wit_bindgen::generate!({ path: "../../wit", world: "page", additional_derives: [PartialEq] });

#[cfg(target_family = "wasm")]
mod component {
    use super::exports::sitesheaf::parse::extract::{Guest, Options, Page, Source};

    /// Faster than the default, and it reuses what one page freed for the next.
    #[global_allocator]
    static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

    struct Component;

    impl Guest for Component {
        fn extract(source: Source, options: Options) -> Result<Page, String> {
            crate::extract(source, &options)
        }
    }

    super::export!(Component with_types_in super);
}
