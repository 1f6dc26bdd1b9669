//! Telling whether a source file is the one that was built.

use pmuscope_symbols::{Binary, SourceError};

use crate::built::{Built, range_of};

/// The first line of the file that `function` starts in.
fn first_line(binary: &Binary, function: &str) -> Result<String, SourceError> {
    let start = range_of(binary, function).start;
    let text = binary.source_files(start).unwrap().open(binary.frames(start)[0].file().unwrap())?;
    Ok(String::from_utf8_lossy(&text.text).lines().next().unwrap().to_owned())
}

#[test]
fn without_a_checksum_the_times_and_the_columns_tell() {
    let Some(built) = Built::by(&["gcc"], "gcc -gdwarf-4 a.c; touch -d 2020-01-01 a.c a.out")
    else {
        return;
    };
    let opened = || first_line(&built.binary("a.out"), "hidden");
    assert_eq!(opened().unwrap(), "int puts(const char *);");
    built.sh("touch -d 2020-01-02 a.c");
    assert!(opened().is_ok());
    built.sh("sed -i '1i /* new */' a.c");
    assert_eq!(opened(), Err(SourceError::Newer));
    built.sh("touch -d @1 a.out");
    assert!(opened().is_ok());
    built.sh("rm a.c");
    assert_eq!(opened(), Err(SourceError::Missing));
}

/// gcc writes no checksums, so they are given to its assembler. Some versions of that reverse them.
#[test]
fn a_checksum_overrules_the_times() {
    let reversed = "| fold -w2 | tac | tr -d '\\n'";
    for (order, flags, then) in
        [("", "", ""), (reversed, "-gsplit-dwarf", ""), ("", "", "objcopy -R .debug_aranges a.out")]
    {
        let script = format!(
            "mkdir src; mv a.c src; gcc -gdwarf-5 {flags} -S src/a.c; sum=$(md5sum <src/a.c | cut -c-32 {order})
            sed -i \"/[.]file [01] /s/$/ md5 0x$sum/\" a.s; gcc {flags} -c a.s; gcc a.o; {then}"
        );
        let Some(built) = Built::by(&["gcc", "objcopy"], &script) else { return };
        let opened = || first_line(&built.binary("a.out"), "hidden");
        built.sh("touch -d 2020-01-01 a.out");
        assert_eq!(opened().unwrap(), "int puts(const char *);", "{script}");
        built.sh("sed -i s/hello/howdy/ src/a.c; touch -d 2019-01-01 src/a.c");
        assert_eq!(opened(), Err(SourceError::Differs), "{script}");
    }
}
