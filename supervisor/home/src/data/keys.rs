//! A list of a source's credentials, as people pipe one in.

use std::io::Read;

use aumos_sources::{Credential, Secrets};

use crate::{Code, Error, Result};

const LONGEST_INPUT: u64 = 256 << 10;

/// The values that `input` gives for `credentials`.
pub fn read(input: impl Read, credentials: &[Credential]) -> Result<Secrets> {
    let refuse = |fault: String| Error::new(Code::InvalidCredential, format!("nothing was saved from stdin: {fault}"));
    let bytes = match aumos_store::read_at_most(input, LONGEST_INPUT) {
        Err(error) if aumos_store::is_too_large(&error) => {
            return Err(refuse(format!("it is over {} KiB", LONGEST_INPUT >> 10)));
        }
        read => read.map_err(Error::io("read stdin"))?,
    };
    let text = aumos_amp::json::decode(&bytes).map_err(|fault| refuse(fault.to_string()))?;
    listed(&text, credentials).map_err(refuse)
}

/// `NAME=VALUE` lines, as in an `.env` file, or else bare values in the credentials' order. An error never quotes a
/// line, since any part of it may be the secret.
fn listed(text: &str, credentials: &[Credential]) -> std::result::Result<Secrets, String> {
    let numbered = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    let lines: Vec<_> = numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).collect();
    let names = || credentials.iter().map(|credential| credential.name.as_str()).collect::<Vec<_>>().join(", ");
    // `NAME: VALUE`, or a name with no value, must not pass for a bare value.
    let is_bare = |line: &str| {
        assignment(line).is_none() && line.split([':', '=', ' ']).all(|word| called(word, credentials).is_none())
    };
    if lines.iter().all(|(_, line)| is_bare(line)) {
        if lines.len() > credentials.len() {
            return Err(format!("it has {} values, and the credentials are {}", lines.len(), names()));
        }
        return Ok(credentials
            .iter()
            .zip(lines)
            .map(|(to, (_, line))| (to.name.clone(), unquoted(line).into()))
            .collect());
    }
    let mut secrets = Secrets::new();
    for (number, line) in lines {
        let found = assignment(line).and_then(|(name, value)| Some((called(name, credentials)?, value)));
        let (name, value) = found.ok_or_else(|| format!("line {number} is not NAME=VALUE for one of {}", names()))?;
        if secrets.insert(name.clone(), unquoted(value).into()).is_some() {
            return Err(format!("line {number} gives {name} a second time"));
        }
    }
    Ok(secrets)
}

/// The `=` that pads a base64 value assigns nothing.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    (is_name && !value.trim_start_matches('=').is_empty()).then_some((name, value))
}

/// By its own name, or by the vendor's name for it, such as `APCA_API_KEY_ID`.
fn called<'a>(name: &str, credentials: &'a [Credential]) -> Option<&'a String> {
    let same = |known: &String| known.replace('_', "-").eq_ignore_ascii_case(&name.replace('_', "-"));
    let sent_as = |credential: &&Credential| credential.sent().is_some_and(|(_, sent)| same(sent));
    let own = credentials.iter().find(|credential| same(&credential.name));
    own.or_else(|| credentials.iter().find(sent_as)).map(|credential| &credential.name)
}

/// Without its quotes, and without a comment after it.
fn unquoted(value: &str) -> &str {
    let quoted = ['"', '\''].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.split_once(quote)?.0));
    quoted.unwrap_or_else(|| value.split(" #").flat_map(|part| part.split("\t#")).next().unwrap_or(value).trim_end())
}

#[cfg(test)]
mod tests {
    use aumos_sources::Connector;
    use aumos_vault::ExposeSecret;

    use super::*;

    fn read(text: &str) -> std::result::Result<Vec<String>, String> {
        let secrets = listed(text, &Connector::named("alpaca").unwrap().spec().credentials)?;
        Ok(secrets.values().map(|value| value.expose_secret().into()).collect())
    }

    #[test]
    fn keys_are_read_as_people_save_them() {
        for text in [
            "the-id\nc2VjcmV0==\n",
            "\r\n the-id \r\n\r\n\"c2VjcmV0==\"",
            "api-key-id=the-id  # paper\napi-secret-key=\"c2VjcmV0==\" # new",
            "api-secret-key=c2VjcmV0==\rapi-key-id=the-id",
            "# paper\nexport APCA_API_KEY_ID='the-id'\nAPCA_API_SECRET_KEY = c2VjcmV0==\n",
        ] {
            assert_eq!(read(text).unwrap(), ["the-id", "c2VjcmV0=="], "{text:?}");
        }
    }

    #[test]
    fn an_unclear_list_is_refused_without_being_quoted() {
        for text in [
            "api-key-id: hush",
            "api-key-id=",
            "hush1\nhush2\nhush3",
            "hush=hush",
            "api-key-id=hush\nhush",
            "api-key-id=hush\nAPI_KEY_ID=hush",
        ] {
            assert!(!read(text).unwrap_err().contains("hush"), "{text:?}");
        }
    }
}
