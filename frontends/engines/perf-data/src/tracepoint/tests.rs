use super::{FieldValue, Tracepoint, Tracepoints};
use crate::Put;
use crate::bytes::Bytes;

const FIELDS: &str = "name: test\nID: 7\nformat:
\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;

\tfield:char comm[4];\toffset:4;\tsize:4;\tsigned:0;
\tfield:int error;\toffset:8;\tsize:4;\tsigned:1;
\tfield:const char * why;\toffset:12;\tsize:4;\tsigned:0;
\tfield:void * at;\toffset:16;\tsize:8;\tsigned:0;
\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:0;
\tfield:__rel_loc s16[] steps;\toffset:28;\tsize:4;\tsigned:0;
\tfield:__u8 ip[4];\toffset:32;\tsize:4;\tsigned:0;
";
const PLAIN: &str = "comm=sh error=-2 why=idle at=0xf010 path=/a steps=[-1,5] ip=[10,0,0,1]";

fn raw() -> Vec<u8> {
    let mut raw = Vec::new();
    raw.u32(42).bytes(b"sh\0x").u32(2_u32.wrapping_neg()).u32(0xc0).u64(0xf010);
    raw.u32(3 << 16 | 0x28).u32(4 << 16 | 4).bytes(&[10, 0, 0, 1, 0xff, 0xff, 5, 0]).bytes(b"/a\0");
    raw
}

fn tracing_data(word_bytes: u8, print: &str) -> Vec<u8> {
    let (format, strings) = (format!("{FIELDS}\nprint fmt: {print}\n"), b"0xc0 : \"idle\"\n");
    let mut data = Vec::new();
    data.bytes(b"\x17\x08\x44tracing0.6\0").bytes(&[0, word_bytes]).u32(4096);
    data.bytes(b"header_page\0").u64(0).bytes(b"header_event\0").u64(0);
    data.u32(0).u32(1).bytes(b"system\0").u32(1).u64(format.len() as u64).bytes(format.as_bytes());
    data.u32(0).count(strings.len()).bytes(strings);
    data
}

fn tracepoint(word_bytes: u8, print: &str) -> Tracepoint {
    let mut all = Tracepoints::default();
    all.take(Bytes(&tracing_data(word_bytes, print))).unwrap();
    all.get(7).unwrap().clone()
}

fn text(print: &str) -> String {
    tracepoint(8, print).text(&raw()).to_string()
}

#[test]
fn fields_have_the_values_of_their_types() {
    let (tracepoint, raw) = (tracepoint(8, ""), raw());
    assert_eq!(tracepoint.text(&raw).to_string(), PLAIN);
    let value = |name| tracepoint.field(name).unwrap().value(&raw).unwrap();
    assert_eq!(value("common_pid"), FieldValue::Number(42));
    assert_eq!(value("at"), FieldValue::Address(0xf010));
    assert_eq!(value("steps"), FieldValue::List(vec![-1, 5]));
}

#[test]
fn conversions_are_those_of_printf_and_of_the_kernel() {
    for (print, expected) in [
        (r#""%s %s" " %s\n", REC->comm, __get_str(path), REC->why"#, "sh /a idle"),
        (r#""%d %u %hhx %#o", REC->error, REC->error, REC->error, 8"#, "-2 4294967294 fe 010"),
        (r#""%04d|%-3d|%3s|%#06x|%.3u%%", -2, 1, "a", 255, 7"#, "-002|1  |  a|0x00ff|007%"),
        (r#""%.*s %c \"%p\" %p", 1, REC->comm, 'x', REC->at, NULL"#, "s x \"0xf010\" (nil)"),
        (r#""%pI4 %*phC %*pbl", REC->ip, 2, REC->ip, 32, REC->ip"#, "10.0.0.1 0a:00 1,3,24"),
        (r#""%s/%s", __print_hex(REC->ip, 2), __print_hex_str(REC->ip, 9)"#, "0a 00/0a000001"),
        (r#""%s", __print_array(__get_rel_dynamic_array(steps), 2, sizeof(u16))"#, "65535 5"),
    ] {
        assert_eq!(text(print), expected, "{print}");
    }
}

#[test]
fn expressions_follow_the_rules_of_c() {
    for (expression, expected) in [
        ("1 + 2 * 3 << 1 | 1", "15"),
        ("REC->error < 0 ? -REC->error : 0", "2"),
        ("REC->error < 0U", "0"),
        ("(u8)REC->error + (some_t)(1)", "255"),
        ("~0U >> 28", "15"),
        ("!REC->ip[1] && (REC->ip)[0] % 4 == 2", "1"),
        ("REC->error || UNKNOWN", "1"),
        ("REC->error ? SCHED_SOFTIRQ : (UNKNOWN)", "7"),
        ("__get_dynamic_array_len(path) - 010", "-5"),
    ] {
        assert_eq!(text(&format!("\"%lld\", {expression}")), expected, "{expression}");
    }
}

#[test]
fn a_long_is_as_wide_as_on_the_recorded_machine() {
    let text = |bytes| tracepoint(bytes, r#""%lx %llx", -1, -1UL"#).text(&[]).to_string();
    assert_eq!(text(4), "ffffffff ffffffff");
    assert_eq!(text(8), "ffffffffffffffff ffffffffffffffff");
}

#[test]
fn numbers_are_named_by_the_tables() {
    let flags =
        r#"__print_flags(REC->common_pid, "|", {1, "A"}, {1 << 1, "B"}, {(X), "X"}, {8, "D"})"#;
    assert_eq!(text(&format!("\"%s\", {flags}")), "B|D|0x20");
    let named =
        |value| text(&format!(r#""%s", __print_symbolic({value}, {{-2, "ENOENT"}}, {{ }})"#));
    assert_eq!([named("REC->error"), named("17")], ["ENOENT", "0x11"]);
}

#[test]
fn functions_are_named_if_the_caller_can() {
    let (tracepoint, raw) = (tracepoint(8, r#""%ps %pS", REC->at, (void *)REC->at"#), raw());
    assert_eq!(tracepoint.text(&raw).to_string(), "0xf010 0xf010");
    let text = tracepoint.text_with_symbols(&raw, |address| Some(("f".into(), address - 0xf000)));
    assert_eq!(text.to_string(), "f f+0x10");
}

#[test]
fn what_is_not_understood_is_printed_as_fields() {
    let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let long = "REC->error + ".repeat(100_000) + "1";
    let others =
        ["jiffies", "f(1)", "1 / 0", "REC->none", "(struct page *)8 + 1", "({ 1; })", "\""];
    for expression in others.into_iter().chain([&*deep, &*long]) {
        assert_eq!(text(&format!("\"%d\", {expression}")), PLAIN);
    }
}

#[test]
fn a_short_sample_says_what_it_lacks() {
    let text = tracepoint(8, r#""%s", __get_str(path)"#).text(&raw()[..36]).to_string();
    assert!(text.ends_with("path=<missing> steps=<missing> ip=[10,0,0,1]"), "{text}");
}

#[test]
fn damage_is_noticed_and_whole_formats_are_kept() {
    let data = tracing_data(8, r#""%5s %d", __get_str(path), (u8)REC->ip[1] ? 1 : 'c'"#);
    for end in 0..data.len() {
        let mut all = Tracepoints::default();
        assert_eq!(all.take(Bytes(&data[..end])), None);
        assert_eq!(all.get(7).is_some(), end >= data.len() - 22);
        for byte in *b"\0\xff9\"([" {
            let mut changed = data.clone();
            changed[end] = byte;
            all.take(Bytes(&changed));
            assert!(all.get(7).is_none_or(|it| it.text(&raw()).to_string().len() < 200));
        }
    }
}
