//! toplev's layouts, the HTML page, and the files that they go to.

use pmuscope_tests::needs;

use super::readings::Readings;
use super::{ON_SERVER, on_example, on_server, server};
use crate::run::{sh_with, single_spaced};

const LAYOUTS: [&str; 5] = ["--format toplev", "--columns", "-x,", "-x, --columns", "--json"];

#[test]
fn every_layout_has_the_intervals_and_the_summary() {
    let mut all = String::new();
    for layout in LAYOUTS {
        let outcome = on_server(&format!(
            "{layout} -I 1000 --summary --core S0-C0,S1-C0 --no-desc --no-version"
        ));
        all.extend(["$ ", layout, "\n", outcome.text(), "\n"]);
    }
    insta::assert_snapshot!(all);
}

#[test]
fn several_aggregations_share_a_file_or_are_split() {
    let (folder, flags) = (server(), "-x, -v --global --per-socket --per-core --per-thread");
    let whole = folder.sh(&format!("{ON_SERVER} {flags}"));
    let headings: Vec<_> = whole.text().lines().filter(|line| line.ends_with(':')).collect();
    assert_eq!(headings[..4], ["Per thread:", "Per core:", "Per socket:", "Global:"]);

    folder.sh(&format!("{ON_SERVER} {flags} --split-output -o ./run.csv")).text();
    let mut together = Readings::default();
    for (section, locations) in [("thread", 8), ("core", 4), ("socket", 2), ("global", 1)] {
        let text = folder.read(&format!("run-{section}.csv"));
        let readings = Readings::of(&text, flags);
        assert_eq!(readings.bottlenecks().count(), 2 * locations, "{text}");
        together.0.extend(readings.0);
    }
    assert_eq!(together, Readings::of(whole.text(), flags));
    assert_eq!(together.0[&((1, String::new()), "Backend_Bound".into())], (35.0, true));
}

#[test]
fn compressed_output_unpacks_to_the_same_text() {
    for (extension, program) in [("gz", "gzip"), ("xz", "xz"), ("zst", "zstd")] {
        if !needs::program(program) {
            continue;
        }
        for layout in ["-x,", "--json", "--format html", "--format text"] {
            let line =
                format!("{ON_SERVER} {layout} -o out.{extension} && {program} -dc out.{extension}");
            assert_eq!(server().sh(&line).text(), on_server(layout).text(), "{line}");
        }
    }
}

#[test]
fn only_the_bottleneck_is_one_line_for_each_place() {
    let outcome = on_server("--format toplev --per-socket --only-bottleneck --no-desc");
    let lines = outcome.text().lines().map(single_spaced);
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [
            "1.000000000 S0 BE Backend_Bound % Slots 60.0 <==",
            "1.000000000 S1 FE Frontend_Bound % Slots 50.0 <==",
            "2.000000000 S0 FE Frontend_Bound % Slots 50.0 <==",
            "2.000000000 S1 FE Frontend_Bound % Slots 50.0 <==",
        ]
    );
}

#[test]
fn the_input_is_never_overwritten_and_a_full_disk_is_reported() {
    let folder = server();
    let line = "cp counts.csv a-core.csv; \
                pmuscope topdown --machine machine --import a-core.csv -x, --split-output -o a.csv";
    folder.sh(line).assert_fails(2, "a-core.csv");
    folder.sh("cmp counts.csv a-core.csv").text();
    for layout in ["-x,", "--format html"] {
        on_server(&format!("{layout} -o /dev/full")).assert_fails(1, "No space left");
    }
}

#[test]
fn the_page_has_the_tree_and_a_bar_for_each_interval_and_fetches_nothing() {
    let outcome = on_example("--format html");
    let page = outcome.text();
    assert!(page.starts_with("<!DOCTYPE html>") && page.ends_with("</html>\n"));
    assert!(page.contains("The bottleneck is tma_dram_bound.") && page.contains("is synthetic"));
    let count = |text| page.matches(text).count();
    assert_eq!([r#"class="name""#, "<details open>", "<rect "].map(count), [41, 2, 6 * 4]);
    assert!(page.contains("<title>tma_bad_speculation: 36.4% at 0.500 s</title>"));
    assert_eq!(["<script", "<link", "src=", "href=", "url(", "@import", "://"].map(count), [0; 7]);
}

#[test]
fn a_command_stays_text_and_our_own_model_is_declared() {
    let counts = " Performance counter stats for './a <script>alert(\"&\")</script>':\n\n\
                  1000 cpu_cycles\n100 stall_frontend\n600 stall_backend\n500 inst_retired\n500 inst_spec\n";
    let outcome = sh_with(
        &[("counts", counts)],
        "pmuscope topdown --model cortex-a76 --import counts --format html",
    );
    let page = outcome.text();
    assert!(page.contains("./a &lt;script&gt;alert(&quot;&amp;&quot;)"), "{page}");
    assert!(!page.contains("<script"), "{page}");
    let mut notes = page.lines().filter(|line| line.starts_with(r#"<p class="note">"#));
    assert!(notes.any(|note| note.contains("not been validated on silicon")), "{page}");
}
