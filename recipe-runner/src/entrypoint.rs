//! Which file a recipe's id stands for.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};

/// Recipe ids that Aumos hosts keep for themselves.
const RESERVED: [&str; 1] = ["fixture-scan"];

/// One row of a manifest's `recipes`.
#[derive(Clone, Debug)]
pub struct Declared {
    /// The name that tasks and `validates` call it by.
    pub id: String,
    /// Its own version, which each request repeats.
    pub version: String,
    /// Its `.mjs` file, from the top of the package.
    pub entrypoint: String,
}

impl Declared {
    /// The entrypoint's path below `package`. With no `..` and no link on the way, it cannot land outside.
    pub(crate) fn resolve(&self, package: &Path) -> Result<PathBuf> {
        if RESERVED.contains(&self.id.as_str()) {
            return Err(Error::Reserved(self.id.clone()));
        }
        let refuse =
            |problem| Err(Error::Entrypoint { id: self.id.clone(), entrypoint: self.entrypoint.clone(), problem });
        let mut inside = PathBuf::new();
        for component in Path::new(&self.entrypoint).components() {
            match component {
                Component::Normal(name) => inside.push(name),
                Component::CurDir => {}
                Component::ParentDir => return refuse("has a `..` segment"),
                Component::RootDir | Component::Prefix(_) => return refuse("is an absolute path"),
            }
        }
        if !self.entrypoint.ends_with(".mjs") {
            return refuse("is not .mjs");
        }
        if inside.ancestors().any(|part| part != Path::new("") && package.join(part).is_symlink()) {
            let target =
                fs::canonicalize(package.join(&inside)).and_then(|target| Ok((target, fs::canonicalize(package)?)));
            let leaves = target.is_ok_and(|(target, package)| !target.starts_with(package));
            return refuse(if leaves {
                "lands outside the package, by a symlink"
            } else {
                "is a symlink, or lies behind one"
            });
        }
        if package.join(&inside).is_file() { Ok(inside) } else { refuse("names no file") }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn each_refusal_names_which_rule_was_broken() {
        let scratch = tempfile::tempdir().unwrap();
        let package = scratch.path().join("package");
        fs::create_dir_all(package.join("recipes")).unwrap();
        for file in ["recipes/a.mjs", "recipes/a.js", "../outside.mjs"] {
            fs::write(package.join(file), "").unwrap();
        }
        for (target, link) in [("recipes/a.mjs", "link.mjs"), ("recipes", "alias"), ("../outside.mjs", "out.mjs")] {
            symlink(target, package.join(link)).unwrap();
        }
        let resolve = |id: &str, entrypoint: &str| {
            Declared { id: id.into(), version: "1.0.0".into(), entrypoint: entrypoint.into() }.resolve(&package)
        };
        assert_eq!(resolve("a", "./recipes//a.mjs").unwrap(), Path::new("recipes/a.mjs"));
        for (entrypoint, named) in [
            ("/recipes/a.mjs", "absolute"),
            ("recipes/../recipes/a.mjs", "`..`"),
            ("recipes/a.js", "not .mjs"),
            ("link.mjs", "is a symlink"),
            ("alias/a.mjs", "is a symlink"),
            ("out.mjs", "lands outside"),
            ("recipes/b.mjs", "no file"),
        ] {
            let refusal = resolve("a", entrypoint).unwrap_err();
            assert!(refusal.code() == "invalid-recipe-entrypoint" && refusal.to_string().contains(named), "{refusal}");
        }
        assert_eq!(resolve("fixture-scan", "recipes/a.mjs").unwrap_err().code(), "ambiguous-recipe");
    }
}
