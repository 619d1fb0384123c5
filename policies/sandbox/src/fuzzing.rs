//! Entry points for the fuzz targets, which reach parsers that are otherwise private.

use crate::frame;
use crate::protocol::{Exit, Reply, Request};
use crate::traffic::Message;

/// Reads `bytes` as each kind of message, and compiles any plan in it. Returns whether one of them fitted.
#[doc(hidden)]
pub fn decode_for_fuzzing(bytes: &[u8]) -> bool {
    let request = frame::decode::<Request>(&mut &*bytes);
    #[cfg(target_os = "linux")]
    if let Ok((Request::Confine(plan, _), _)) = &request {
        let _ = crate::linux::seccomp_filters(plan);
    }
    request.is_ok()
        || frame::decode::<Message>(&mut &*bytes).is_ok()
        || frame::decode::<Reply>(&mut &*bytes).is_ok()
        || frame::decode::<Exit>(&mut &*bytes).is_ok()
}

/// Reads `bytes` as the address of a socket call, and checks that an IP address is written back as it was read.
#[doc(hidden)]
#[cfg(target_os = "linux")]
pub fn parse_address_for_fuzzing(bytes: &[u8]) {
    use crate::linux::sockets::address::{Address, encode, parse};

    if let Ok(Address::Ip(address)) = parse(bytes) {
        assert_eq!(parse(&encode(address)), Ok(Address::Ip(address)));
    }
}
