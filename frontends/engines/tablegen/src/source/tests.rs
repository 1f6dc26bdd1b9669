use std::fs;
use std::path::Path;

use lzma_rust2::{XzOptions, XzWriter};
use tempfile::TempDir;

use super::Source;

/// A tree in which the model `new` links to the file of the model `old`.
fn linux_tree() -> TempDir {
    let tree = TempDir::new().unwrap();
    let riscv = tree.path().join("tools/perf/pmu-events/arch/riscv");
    fs::create_dir_all(riscv.join("old")).unwrap();
    fs::create_dir_all(riscv.join("new")).unwrap();
    fs::write(riscv.join("mapfile.csv"), "1,v1,old,core\n2,v1,new,core").unwrap();
    fs::write(riscv.join("README"), "Not data").unwrap();
    fs::write(riscv.join("old/a.json"), "[]").unwrap();
    std::os::unix::fs::symlink("../old/a.json", riscv.join("new/a.json")).unwrap();
    tree
}

fn tar_xz(folder: &Path) -> Vec<u8> {
    let mut tar = tar::Builder::new(XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap());
    tar.follow_symlinks(false);
    tar.append_dir_all("./linux", folder).unwrap();
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn folders_and_archives_give_the_same_files_with_links_followed() {
    let tree = linux_tree();
    let archive = tree.path().join("linux.tar.xz");
    fs::write(&archive, tar_xz(tree.path())).unwrap();

    let events = tree.path().join("tools/perf/pmu-events");
    for path in
        [tree.path(), &events, &events.join("arch"), &events.join("arch/riscv/old/.."), &archive]
    {
        let source = Source::open(path).unwrap();
        let paths: Vec<_> = source.files.keys().collect();
        assert_eq!(paths, ["riscv/mapfile.csv", "riscv/new/a.json", "riscv/old/a.json"]);
        assert_eq!(source.file("riscv/new/a.json"), Some("[]"));
    }
}

#[test]
fn broken_link_is_named() {
    let tree = linux_tree();
    fs::remove_file(tree.path().join("tools/perf/pmu-events/arch/riscv/old/a.json")).unwrap();
    let archive = tree.path().join("linux.tar.xz");
    fs::write(&archive, tar_xz(tree.path())).unwrap();
    for path in [tree.path(), &archive] {
        assert!(Source::open(path).unwrap_err().to_string().contains("new/a.json"));
    }
}

#[test]
fn what_is_not_a_source_is_refused() {
    let folder = TempDir::new().unwrap();
    let refusal = |path: &Path| Source::open(path).unwrap_err().to_string();
    assert!(refusal(folder.path()).contains("no pmu-events data"));

    let file = folder.path().join("data.tar.xz");
    assert!(refusal(&file).contains("data.tar.xz"));
    let whole = tar_xz(folder.path());
    for bytes in [b"plain text", &whole[..whole.len() - 8]] {
        fs::write(&file, bytes).unwrap();
        assert!(refusal(&file).contains("not a readable .tar.xz archive"));
    }
}

#[test]
fn each_vendors_files_are_found_wherever_they_are() {
    let folder = TempDir::new().unwrap();
    for (path, text) in [
        ("intel/mapfile.csv", "GenuineIntel-6-F0,V1,/NEW/events/new_core.json,core,,,"),
        ("intel/NEW/events/new_core.json", "{}"),
        ("intel/scripts/config.json", "{}"),
        ("data/pmu/core.json", r#"{"cpuid": "0x41dff", "events": []}"#),
        ("data/pmu/common.json", r#"{"events": []}"#),
        ("data/pmu/schema.json", r#"{"properties": {"cpuid": {}, "events": {}}}"#),
        ("spec/cpu/new.json", r#"{"product_configuration": {"num_slots": 1}, "events": {}}"#),
    ] {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let expected = [
        "arm-data/core.json",
        "arm-telemetry/new.json",
        "perfmon/NEW/events/new_core.json",
        "perfmon/mapfile.csv",
    ];
    assert!(Source::open(folder.path()).unwrap().files.keys().eq(expected));
}
