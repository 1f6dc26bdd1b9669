//! `--format html`.

use super::on_example;
use crate::run::sh_with;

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
