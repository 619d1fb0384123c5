//! `${NAME}` and `${NAME:-default}` in `.mcp.json`, which codex never expands and claude only in part.

/// `text` with each variable's value in its place. One that is not set and has no default is left as it is, as claude leaves it.
pub fn expand<'a>(text: &str, mut value_of: impl FnMut(&str) -> Option<&'a str>) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, after)) = after.split_once('}')
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        expanded += before;
        expanded += value_of(name).or(default).unwrap_or(&rest[before.len()..rest.len() - after.len()]);
        rest = after;
    }
    expanded + rest
}

/// Whether expanding `text` would ask for `variable`.
pub fn mentions(text: &str, variable: &str) -> bool {
    let mut found = false;
    expand(text, |name| {
        found |= name == variable;
        None
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_defaults_and_unknown_names() {
        let value_of = |name: &str| (name == "A").then_some("${B:-again}");
        assert_eq!(expand("${A}/${B:-b}/${C}/$A/${", value_of), "${B:-again}/b/${C}/$A/${");
        assert!(mentions("x${KEY:-}", "KEY") && !mentions("${KEY_2} KEY", "KEY"));
    }
}
