//! Chooses the folder of tables to link: `data`, unless `PMUSCOPE_TABLES` names another.

use std::env;
use std::path::Path;

fn main() {
    let chosen = env::var_os("PMUSCOPE_TABLES").filter(|folder| !folder.is_empty());
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let folder = Path::new(&package).join(chosen.unwrap_or_else(|| "data".into()));
    println!("cargo::rerun-if-env-changed=PMUSCOPE_TABLES");
    println!("cargo::rustc-env=PMUSCOPE_TABLE_FOLDER={}", folder.display());
}
