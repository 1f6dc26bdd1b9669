//! Headings for the events of formats that have none, after those of Linux's files.

/// Each heading, and the words of the names that go under it. The first that fits wins.
const TOPICS: [(&str, &str); 9] = [
    ("stall", "stall"),
    ("virtual memory", "tlb dtlb itlb utlb walk walks ptw mmu"),
    ("frontend", "frontend idq icache baclears dsb2mite decode"),
    ("floating point", "fp fpdiv fpu x87 sve ase neon sme cme"),
    ("cache", "cache l1d l1i l2 l2d l2i l3 l3d ll ocr offcore prefetch linefill"),
    ("memory", "mem memory bus rtm tx"),
    ("branch", "br branch"),
    ("exception", "exc irq"),
    ("trace", "etm trb trcextout cti"),
];

/// The heading of a core's event, by the words of its lower-case name.
pub(super) fn of_name(name: &str) -> String {
    let has = |wanted: &str| name.split(['.', '_']).any(|word| word == wanted);
    let topic = TOPICS.iter().find(|(_, words)| words.split(' ').any(has));
    topic.map_or("pipeline", |&(topic, _)| topic).to_owned()
}
