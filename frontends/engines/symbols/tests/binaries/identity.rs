//! Telling the recorded file from another, where no build id does.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use pmuscope_symbols::{ProblemKind, Search, Source, Symbolizer};
use pmuscope_tests::needs;

use crate::built::{Built, names_hidden, start_of};
use crate::jitdump::dump;

const HOUR: Duration = Duration::from_hours(1);

/// Why the file of `source` is refused. It must then be taken with a symfs.
#[track_caller]
fn refusal(search: Search, source: Source) -> Option<String> {
    assert!(names_hidden(search.clone().symfs("/"), source.clone()).is_ok());
    let problem = names_hidden(search, source).err()?;
    assert_eq!(problem.kind(), ProblemKind::Mismatch);
    Some(problem.cause().strip_suffix("; `--symfs /` takes it anyway").unwrap().to_owned())
}

#[test]
fn a_program_must_have_its_inode_and_be_older_than_the_recording() {
    let Some(built) = Built::by(&["gcc"], "gcc -Wl,--build-id a.c") else { return };
    let (source, now) = (Source::elf(built.path("a.out")), SystemTime::now());
    let inode = fs::metadata(built.path("a.out")).unwrap().ino();
    let written = |time| Search::default().recorded(time, 0);
    for known in [0, inode, inode ^ 1 << 40] {
        assert_eq!(refusal(written(now), source.clone().with_inode(known, 5)), None);
    }
    let other = source.clone().with_inode(inode + 1, 0);
    assert!(refusal(written(now), other.clone()).unwrap().contains("another inode"));
    assert!(refusal(written(now - HOUR), source).unwrap().contains("modified after the recording"));
    assert_eq!(
        refusal(written(now - HOUR), other.with_build_id(built.id("a.out").as_bytes())),
        None
    );
}

#[test]
fn a_jits_file_must_be_of_this_process_and_user() {
    let (built, now) = (Built::by(&[], "ln -s dump link").unwrap(), SystemTime::now());
    built.write("dump", dump());
    let source = Source::jitdump(built.path("dump"));
    let cause = |source: &Source| refusal(Search::default(), source.clone());
    assert_eq!(cause(&source.clone().not_older_than(now)), None);
    assert_eq!(
        cause(&source.clone().not_older_than(now + HOUR)).unwrap(),
        "it is older than its process"
    );
    assert_eq!(cause(&Source::jitdump(built.path("link"))).unwrap(), "it is a symbolic link");
    if needs::root() {
        built.sh("chown 65534 dump");
        assert_eq!(cause(&source).unwrap(), "it belongs to another user");
        assert_eq!(refusal(Search::default().recorded(now, 65534), source.clone()), None);
        built.sh("chown 0 dump");
    }
    built.sh("touch -d 2001-01-01 dump");
    assert_eq!(cause(&source).unwrap(), "it is older than this boot");
}

#[test]
fn a_provided_file_is_used_whatever_is_at_its_path() {
    let script =
        "gcc -Wl,--build-id a.c; sed s/hidden/other/ a.c | gcc -Wl,--build-id -xc - -o later";
    let Some(built) = Built::by(&["gcc"], script) else { return };
    let [id, later_id] = ["a.out", "later"].map(|name| built.id(name));
    let symbolizer = Symbolizer::new(Search::default());
    let provided = |source: Source, name| {
        symbolizer.provide(source.clone(), File::open(built.path(name)).unwrap());
        symbolizer.binary(source)
    };
    let source = Source::elf(built.path("later"));
    assert!(
        start_of(&provided(source.clone().with_build_id(id.as_bytes()), "a.out"), "hidden")
            .is_some()
    );
    let wrong = provided(source.clone().with_build_id(later_id.as_bytes()), "a.out");
    assert_eq!(wrong.file_problem().unwrap().kind(), ProblemKind::Mismatch);

    let overwritten = provided(source, "a.out");
    built.sh("cp later a.out; touch -d tomorrow a.out; echo '10 8 generated' >map");
    assert!(overwritten.file_problem().unwrap().cause().contains("overwritten"));
    assert_eq!(provided(Source::jit(1), "map").symbol(0x11).unwrap().name(), "generated");
}
