//! The repository addresses that git may be handed.

use crate::error::{PackageError, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transport {
    Https,
    Ssh,
    File,
}

fn transport(url: &str) -> Result<Transport> {
    let refuse = |cause| Err(PackageError::BadUrl { url: url.into(), cause });
    if url.starts_with('-') || url.contains(char::is_control) {
        return refuse("is not a repository's address");
    }
    match url.split_once("://") {
        Some(("https", rest)) => match rest.split('/').next().and_then(|authority| authority.rsplit_once('@')) {
            // An address is shown on screens and kept in the journal, and the error must not repeat the secret either.
            Some((_, host)) => Err(PackageError::BadUrl {
                url: format!("https://…@{host}"),
                cause: "holds a login; give that to a git credential helper instead",
            }),
            None => Ok(Transport::Https),
        },
        Some(("ssh", _)) => Ok(Transport::Ssh),
        Some(("file", _)) => Ok(Transport::File),
        None if url.starts_with('/') => Ok(Transport::File),
        None if url.split_once(':').is_some_and(|(host, path)| host.contains('@') && !path.starts_with(':')) => {
            Ok(Transport::Ssh)
        }
        _ => refuse("is not an https or ssh address, nor a directory on this machine"),
    }
}

/// The one spelling of an address that an operator typed. A directory becomes its absolute path.
pub(super) fn normalise(typed: &str) -> Result<String> {
    let local = std::fs::canonicalize(typed.strip_prefix("file://").unwrap_or(typed)).ok();
    let url =
        local.map_or_else(|| typed.trim().trim_end_matches('/').to_owned(), |path| path.to_string_lossy().into_owned());
    transport(&url).map(|_| url)
}

/// A row may point at https, or use its catalogue's own transport. So a remote catalogue can neither read this
/// machine's repositories nor, unless it was itself added over ssh, use the operator's ssh keys.
pub(super) fn check_row(url: &str, catalogue: &str) -> Result {
    let used = transport(url)?;
    if used == Transport::Https || used == transport(catalogue)? {
        return Ok(());
    }
    Err(PackageError::BadUrl { url: url.into(), cause: "is neither https nor of its catalogue's own kind" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_cannot_choose_a_transport_that_its_catalogue_was_not_given() {
        let remote = "https://example.com/catalogue";
        assert!(
            check_row("https://example.org/x", remote).is_ok() && check_row("file:///srv/x", "/srv/catalogue").is_ok()
        );
        assert!(check_row("git@example.com:x", "ssh://example.com/catalogue").is_ok());
        for url in [
            "/home/me/x",
            "file:///x",
            "git@example.com:x",
            "ext::sh -c x",
            "a@b::x",
            "--upload-pack=x",
            "http://example.com/x",
        ] {
            assert!(check_row(url, remote).is_err(), "{url}");
        }
    }

    #[test]
    fn a_login_in_an_address_is_refused_without_being_repeated() {
        let refusal = normalise("https://me:hunter2@example.com/x").unwrap_err().to_string();
        assert!(refusal.contains("credential helper") && !refusal.contains("hunter2"), "{refusal}");
    }
}
