//! Any replies of an agent's are taken in or refused. The input is frames' bodies, each after its length.

#![no_main]

use pmuscope_agent::protocol::head;
use pmuscope_host::remote::Inbox;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut inbox, mut rest) = (Inbox::awaiting_everything(), bytes);
    let _ = Inbox::default().take_in(bytes);
    while let [len, more @ ..] = rest {
        let body;
        (body, rest) = more.split_at(more.len().min((*len).into()));
        let frame = [&head(&(), body).unwrap(), body].concat();
        assert!(inbox.take_in(&frame).ok().is_none_or(|len| len == frame.len()));
    }
});
