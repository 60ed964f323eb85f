//! The WIT `page` world. Its types are also this library's, so nothing is converted at the boundary.

wit_bindgen::generate!({ path: "../../wit", world: "page", additional_derives: [PartialEq] });

#[cfg(target_family = "wasm")]
mod component {
    use super::exports::sitesheaf::parse::extract::{Guest, Options, Page, Source};

    struct Component;

    impl Guest for Component {
        fn extract(source: Source, options: Options) -> Result<Page, String> {
            crate::extract(source, &options)
        }
    }

    super::export!(Component with_types_in super);
}
