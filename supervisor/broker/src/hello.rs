//! Finds the name in a TLS hello. Many hosts share an address, so it is the hello that says which one is reached.

use rustls::server::Acceptor;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Hello {
    Incomplete,
    /// Another protocol, or a hello that names no host.
    Nameless,
    Names(String),
    /// It begins as TLS does. A more lenient server might find a name in it.
    Malformed,
}

/// `bytes` are the first that a client sent.
pub(crate) fn read(mut bytes: &[u8]) -> Hello {
    match bytes {
        [] | [20..=24] => return Hello::Incomplete,
        [20..=24, ..] => {}
        _ => return Hello::Nameless,
    }
    let mut acceptor = Acceptor::default();
    while !bytes.is_empty() {
        if !acceptor.read_tls(&mut bytes).is_ok_and(|count| count > 0) {
            return Hello::Malformed;
        }
        match acceptor.accept() {
            Ok(Some(hello)) => {
                return hello.client_hello().server_name().map_or(Hello::Nameless, |name| Hello::Names(name.into()));
            }
            Ok(None) => {}
            Err(_) => return Hello::Malformed,
        }
    }
    Hello::Incomplete
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn hello(name: &'static str) -> Vec<u8> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = builder.unwrap().with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth();
        let mut bytes = Vec::new();
        rustls::ClientConnection::new(Arc::new(config), name.try_into().unwrap())
            .unwrap()
            .write_tls(&mut bytes)
            .unwrap();
        bytes
    }

    #[test]
    fn the_name_is_found_however_the_hello_is_cut_up() {
        let whole = hello("a.example");
        let records = whole[5..].chunks(7).flat_map(|part| [&[22, 3, 1, 0, part.len() as u8], part].concat());
        for bytes in [records.collect(), whole] {
            assert_eq!(read(&bytes), Hello::Names("a.example".into()));
            assert!((0..bytes.len()).step_by(37).all(|length| read(&bytes[..length]) == Hello::Incomplete));
        }
    }

    #[test]
    fn a_name_cannot_hide_behind_an_odd_record_or_spelling() {
        let whole = hello("a.example");
        assert_eq!(read(&[&[23, 3, 3, 0, 1, 0], &whole[..]].concat()), Hello::Malformed);

        let mut odd = whole.clone();
        odd[whole.windows(9).position(|name| name == b"a.example").unwrap() + 4] = b' ';
        assert_eq!(read(&odd), Hello::Malformed);
        assert_eq!((read(&hello("203.0.113.7")), read(b"GET /")), (Hello::Nameless, Hello::Nameless));
    }
}
