//! Any bytes are a request or are refused, and a request is the same after another trip.
//!
//! None is carried out, since a request may start any program.

#![no_main]

use pmuscope_agent::protocol::{Request, head, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = parse::<Request>(bytes);
    // With a right checksum, the body is looked at too.
    let whole = [&head(&(), bytes).unwrap(), bytes].concat();
    if let Ok(Some(frame)) = parse::<Request>(&whole) {
        let again = [&head(&frame.message, frame.payload).unwrap(), frame.payload].concat();
        let again = parse::<Request>(&again).unwrap().unwrap();
        assert_eq!((again.message, again.payload), (frame.message, frame.payload));
    }
});
