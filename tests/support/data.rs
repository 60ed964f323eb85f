//! Where the public test files are. They are too large, and too variously licensed, to live here.

use std::path::PathBuf;

/// The folder of one set, such as `robots`.
pub fn folder(set: &str) -> PathBuf {
    let root = std::env::var_os("SHEAF_TEST_DATA")
        .expect("set SHEAF_TEST_DATA to the folder of public test files");
    let folder = PathBuf::from(root).join(set);
    assert!(folder.is_dir(), "{} is missing", folder.display());
    folder
}
