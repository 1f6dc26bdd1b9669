//! Unwinding made-up samples of Arm code, on any host. The program's own tests record real ones.

use pmuscope_symbols::{Architecture, Binary, Ending, Registers, Unwinder};

use crate::built::{Built, start_of};

const GCC: &str = "aarch64-linux-gnu-gcc";
/// It is within 39 bits, which is all that some kernels give a program.
const LOADED_AT: u64 = 0x55_0000_0000;
const SP: u64 = 0xffff_0000_0000;

/// From `address`, with this link register and no frame pointer.
fn unwind(binary: &Binary, address: u64, link: u64, stack: &[u64]) -> (Vec<String>, Ending) {
    let bytes =
        |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let sampled = bytes(&[link, SP, LOADED_AT + address]);
    let registers = Registers::from_sample(Architecture::Aarch64, 7 << 30, &sampled).unwrap();
    let mapping = |ip: u64| Some((binary, ip.checked_sub(LOADED_AT).filter(|&at| at < 1 << 20)?));
    let mut addresses = Vec::new();
    let ending = Unwinder::new().unwind(&registers, &bytes(stack), mapping, &mut addresses);
    let name = |ip| binary.symbol(ip - LOADED_AT - 1).unwrap().name().into_owned();
    (addresses.into_iter().map(name).collect(), ending)
}

#[test]
fn signed_return_addresses_lead_from_a_stub_to_main() {
    let flags = "-O1 -pie -fPIE -fomit-frame-pointer -mbranch-protection=pac-ret";
    let Some(built) = Built::by(&[GCC], &format!("{GCC} {flags} a.c")) else { return };
    let binary = built.binary("a.out");
    let stub = start_of(&binary, "puts@plt").unwrap() + 4;
    let in_hidden = LOADED_AT + built.after_call("aarch64-linux-gnu-objdump", "a.out");
    // After `paciasp`, a store and the call.
    let in_main = (LOADED_AT + start_of(&binary, "main").unwrap() + 12) | 0x35 << 48;

    for signed in [in_main, in_main | 1 << 47, in_main | 0x1ff << 39] {
        let (names, ending) = unwind(&binary, stub, in_hidden, &[signed, 0, 0, 0]);
        assert_eq!((names.join(" ").as_str(), ending), ("puts@plt hidden main", Ending::Complete));
    }
    let (names, ending) = unwind(&binary, stub, in_hidden, &[in_main]);
    assert_eq!((names.len(), ending), (3, Ending::StackExhausted));
    let (names, ending) = unwind(&binary, stub, in_hidden, &[0x1234]);
    assert_eq!((names.len(), ending), (2, Ending::Lost));
}

#[test]
fn the_caller_is_in_the_link_register_only_until_it_is_saved() {
    let leaf = "echo 'int leaf(int n) { return n + 1; }' >b.c";
    for flags in ["", "-g -fno-asynchronous-unwind-tables -fno-unwind-tables"] {
        let script = format!("{leaf}; {GCC} -O1 {flags} a.c b.c; gcc -O1 a.c b.c -o own");
        let Some(built) = Built::by(&[GCC, "gcc"], &script) else { return };
        let binary = built.binary("a.out");
        let start = |name| start_of(&binary, name).unwrap();
        let after_call = built.after_call("aarch64-linux-gnu-objdump", "a.out");
        let addresses = [
            start("leaf") + 4,
            start("puts@plt"),
            start("hidden"),
            after_call,
            start("_start") + 8,
            1 << 40,
        ];
        let answers = addresses.map(|address| binary.returns_by_link_register(address));
        assert_eq!(answers, [true, true, true, false, false, false], "{flags}");

        let own = built.binary("own");
        let answer = own.returns_by_link_register(start_of(&own, "leaf").unwrap());
        assert_eq!(answer, cfg!(target_arch = "aarch64"));
    }
}

#[test]
fn a_signal_leads_to_what_it_stopped_even_on_a_lower_stack() {
    let code = ".type sigreturn,%function; sigreturn: .cfi_startproc; .cfi_signal_frame; \
                .cfi_def_cfa_offset -4096; nop; nop; .cfi_endproc; .size sigreturn,8";
    let script = format!("echo '{code}' >b.s; {GCC} -O1 -pie -fPIE a.c b.s");
    let Some(built) = Built::by(&[GCC], &script) else { return };
    let binary = built.binary("a.out");
    let [sampled, stopped] = ["sigreturn", "main"].map(|it| start_of(&binary, it).unwrap() + 4);
    assert_eq!(unwind(&binary, sampled, LOADED_AT + stopped, &[0]).0[..2], ["sigreturn", "main"]);
}

#[test]
fn an_arm_index_at_the_end_of_64_bits_has_no_rules() {
    let add = "--add-section .ARM.exidx=a.c --change-section-address .ARM.exidx=0xfffffffffffffffc";
    let script = format!("{GCC} a.c; aarch64-linux-gnu-objcopy {add} a.out");
    let Some(built) = Built::by(&[GCC], &script) else { return };
    assert!(!built.binary("a.out").returns_by_link_register(1 << 40));
}
