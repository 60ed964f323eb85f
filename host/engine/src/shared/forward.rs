//! Writes the methods of a store that stands in front of another.

/// Implements a trait by giving each listed call to `self.forward`, as a closure that makes it on
/// `self.inner`. After `job store`, the calls of [`JobStore`](super::JobStore) that are not about
/// leases are listed already. The caller depends on `async_trait`, which has to see the whole block.
#[doc(hidden)]
#[macro_export]
macro_rules! forward {
    (job store [$($head:tt)*] { $($listed:tt)* } $($own:tt)*) => {
        $crate::forward! {
            [$($head)*] {
                create(job: &str, definition: &$crate::shared::Definition) -> $crate::shared::Definition;
                definition(job: &str) -> Option<$crate::shared::Definition>;
                status(job: &str) -> Option<$crate::shared::Status>;
                jobs() -> Vec<$crate::shared::Status>;
                mark(job: &str, name: &str, value: Option<&str>) -> ();
                delete(job: &str) -> ();
                admit(job: &str, entries: &[$crate::shared::Entry]) -> ();
                seen(job: &str, url: &str, claim: Option<u64>) -> Option<u64>;
                records(job: &str, are_saved: bool, skip: u64, count: usize, bytes: usize) -> Vec<$crate::shared::Record>;
                unfinished(job: &str, after: u64, count: usize) -> Vec<(u64, String)>;
                retry(job: &str) -> ();
                workers(job: &str) -> Vec<(String, u64)>;
                hold(job: &str, holder: $crate::shared::Holder<'_>) -> bool;
                get(job: &str, key: &str) -> Option<String>;
                put(job: &str, key: &str, value: Option<&str>) -> ();
                $($listed)*
            }

            fn max_body_bytes(&self) -> usize {
                self.inner.max_body_bytes()
            }

            $($own)*
        }
    };
    ([$($head:tt)*] { $($name:ident($($argument:ident: $kind:ty),*) -> $value:ty;)* } $($own:tt)*) => {
        #[async_trait::async_trait]
        $($head)* {
            $(async fn $name(&self, $($argument: $kind),*) -> Result<$value, $crate::Fatal> {
                self.forward(|| self.inner.$name($($argument),*)).await
            })*

            $($own)*
        }
    };
}
