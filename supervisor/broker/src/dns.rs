//! Answers a run's DNS queries. Only names have answers, and each has one IPv4 address.

use std::net::Ipv4Addr;

use aumos_plan::Host;
use simple_dns::rdata::{A, RData};
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

/// No query for one name is longer, with every extension that resolvers add.
pub(crate) const LONGEST_QUERY: usize = 1232;
pub(crate) const LIFETIME_SECONDS: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    At(Ipv4Addr),
    NoSuchName,
    /// The run has used up its names.
    Failure,
}

/// The reply to `query`, or nothing for what is not one.
pub(crate) fn answer(query: &[u8], look_up: impl FnOnce(Host) -> Found) -> Option<Vec<u8>> {
    // The parser would reserve room for as many records as the header claims.
    let [_, _, _, _, 0, 1, 0, 0, 0, 0, 0, 0 | 1, ..] = query else { return None };
    let query = Packet::parse(query).ok().filter(|query| !query.has_flags(PacketFlag::RESPONSE))?;
    let question = query.questions.first()?;

    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());

    if question.qtype == QTYPE::TYPE(TYPE::A) {
        let name = question.qname.to_string().parse().ok().filter(|host| matches!(host, Host::Name(_)));
        match name.map_or(Found::NoSuchName, look_up) {
            Found::At(address) => {
                let data = RData::A(A { address: address.into() });
                reply.answers.push(ResourceRecord::new(question.qname.clone(), CLASS::IN, LIFETIME_SECONDS, data));
            }
            Found::NoSuchName => *reply.rcode_mut() = RCODE::NameError,
            Found::Failure => *reply.rcode_mut() = RCODE::ServerFailure,
        }
    }
    reply.build_bytes_vec().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(name: &[u8], kind: u8) -> Vec<u8> {
        [b"\x12\x34\x01\x00\x00\x01\0\0\0\0\0\0", name, &[0, 0, kind, 0, 1]].concat()
    }

    #[test]
    fn a_name_is_looked_up_in_lower_case_and_answered_as_it_was_spelled() {
        let asked = query(b"\x03WwW\x07example", 1);
        let reply = answer(&asked, |host| {
            assert_eq!(host.to_string(), "www.example");
            Found::At(Ipv4Addr::new(203, 0, 113, 7))
        });
        let reply = reply.unwrap();
        assert_eq!((&reply[..2], &reply[12..asked.len()]), (&asked[..2], &asked[12..]));
        assert!(reply.ends_with(&[203, 0, 113, 7]));
    }

    #[test]
    fn no_other_kind_of_query_and_no_odd_name_is_looked_up() {
        let rcode = |query: Vec<u8>| answer(&query, |host| panic!("{host} was looked up")).map(|reply| reply[3] & 15);
        assert_eq!(rcode(query(b"\x01a\x07example", 16)), Some(0));
        assert_eq!(rcode(query(b"\x01a\x07example", 28)), Some(0));
        for odd in [&b"\x03a\x1b[\x07example"[..], b"\x03127\x011", b"\xc0\x0c"] {
            assert_ne!(rcode(query(odd, 1)), Some(0));
        }
    }
}
