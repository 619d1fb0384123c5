//! Reads a source's credentials from hidden prompts or from stdin, and never from an argument, which `ps` would show.

use std::io::{self, IsTerminal, Read};

use aumos_sources::{Credential, Relay, Secrets};

use crate::{Code, Error, Result};

const LONGEST_INPUT: usize = 256 << 10;

/// Only the values that were given. `standing` is the source as it would be without them.
pub fn ask(standing: &Relay) -> Result<Secrets> {
    let credentials = &standing.spec.credentials;
    if credentials.is_empty() {
        return Ok(Secrets::new());
    }
    if io::stdin().is_terminal() {
        return prompted(standing);
    }
    let mut bytes = Vec::new();
    io::stdin().take(LONGEST_INPUT as u64 + 1).read_to_end(&mut bytes).map_err(Error::io("read stdin"))?;
    let text = match aumos_amp::json::decode(&bytes) {
        _ if bytes.len() > LONGEST_INPUT => Err(format!("it is over {} KiB", LONGEST_INPUT >> 10)),
        decoded => decoded.map_err(|fault| fault.to_string()),
    };
    let read = text.and_then(|text| listed(&text, credentials));
    read.map_err(|fault| Error::new(Code::InvalidCredential, format!("nothing was saved from stdin: {fault}")))
}

fn prompted(standing: &Relay) -> Result<Secrets> {
    let mut secrets = Secrets::new();
    for Credential { name, .. } in &standing.spec.credentials {
        let hint = if standing.lacking().contains(&name.as_str()) { "" } else { "; Enter leaves it as it is" };
        let typed = rpassword::prompt_password(format!("{name} (hidden{hint}): "));
        let typed = typed.map_err(Error::io(format!("read {name}")))?;
        secrets.extend(Some(typed.trim()).filter(|value| !value.is_empty()).map(|value| (name.clone(), value.into())));
    }
    Ok(secrets)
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
