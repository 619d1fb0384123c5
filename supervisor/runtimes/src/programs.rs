//! Finds the operator's programs, also where there is no login shell's PATH, as under a service manager.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use aumos_home::{Result, Site};
use aumos_sandbox::{Pool, Program};

/// Where installers put programs, below the operator's home.
const IN_HOME: [&str; 7] = [
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".volta/bin",
    ".bun/bin",
    ".nix-profile/bin",
    ".local/share/pnpm",
];
/// Version managers keep one folder here for each version of Node, with `bin` below it as named.
const NODE_VERSIONS: [(&str, &str); 4] = [
    (".nvm/versions/node", "bin"),
    (".local/share/fnm/node-versions", "installation/bin"),
    (".local/share/mise/installs/node", "bin"),
    (".asdf/installs/nodejs", "bin"),
];
pub(crate) const SYSTEM: [&str; 4] = ["/usr/local/bin", "/usr/bin", "/bin", "/run/current-system/sw/bin"];
const PACKAGE_MANAGERS: [&str; 2] = ["/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin"];

/// A program's name on a run's PATH, and its file.
pub type Named = (&'static str, PathBuf);

/// The first `name` on the PATH, or else in a place where it is usually installed.
pub fn find(site: &Site, name: &str) -> Option<PathBuf> {
    // A relative entry would find a program of whatever folder the command was typed in, such as a package.
    let on_path =
        site.path_in("PATH").into_iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute());
    let home = site.operator_home();
    let in_home = home.iter().flat_map(|home| IN_HOME.map(|folder| home.join(folder)));
    let by_version =
        home.iter().flat_map(|home| NODE_VERSIONS.iter().flat_map(|(root, bin)| newest_first(&home.join(root), bin)));
    let elsewhere = PACKAGE_MANAGERS.iter().chain(&SYSTEM).map(PathBuf::from);

    on_path
        .chain(in_home)
        .chain(by_version)
        .chain(elsewhere)
        .map(|folder| folder.join(name))
        .find(|path| is_executable(path))
}

fn newest_first(root: &Path, bin: &str) -> Vec<PathBuf> {
    let mut versions: Vec<_> =
        std::fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    versions
        .sort_by_cached_key(|path| semver::Version::parse(path.file_name()?.to_str()?.trim_start_matches('v')).ok());
    versions.iter().rev().map(|version| version.join(bin)).collect()
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

/// Whether `path` is machine code, and not a script or a package manager's wrapper.
pub(crate) fn is_native(path: &Path) -> bool {
    let mut magic = [0; 4];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(magic, [0x7f, b'E', b'L', b'F'] | [0xcf, 0xfa, 0xed, 0xfe] | [0xca, 0xfe, 0xba, 0xbe])
}

/// The Node that `$AUMOS_NODE` names, or else the operator's, made reachable for run accounts.
pub fn node(site: &Site, pool: &Pool) -> Result<Option<Program>> {
    node_file(site).map(|node| Ok(pool.expose(&node, &[])?)).transpose()
}

/// Node as a session needs it, with what is installed beside it.
pub struct NodeTools {
    /// Node itself.
    pub program: Program,
    /// `node`, `npm` and `npx`.
    pub names: Vec<Named>,
    /// The configuration of a Node that brings its own OpenSSL, which does not start without it.
    pub openssl_config: Option<PathBuf>,
}

/// The same Node as [`node`] finds, with its npm.
pub fn node_tools(site: &Site, pool: &Pool) -> Result<Option<NodeTools>> {
    let Some(node) = node_file(site) else { return Ok(None) };
    let beside = |path: &str| node.ancestors().nth(2)?.join(path).canonicalize().ok();
    let (npm, openssl_config) = (beside("lib/node_modules/npm"), beside("ssl/openssl.cnf"));
    let program = pool.expose(&node, &[npm.as_slice(), openssl_config.as_slice()].concat())?;

    let mut names = vec![("node", program.path().to_path_buf())];
    if let Some(npm) = npm {
        names.extend(["npm", "npx"].map(|name| (name, program.locate(&npm).join(format!("bin/{name}-cli.js")))));
    }
    Ok(Some(NodeTools { openssl_config: openssl_config.map(|file| program.locate(&file)), program, names }))
}

fn node_file(site: &Site) -> Option<PathBuf> {
    let found = site.path_in("AUMOS_NODE").map(PathBuf::from).or_else(|| find(site, "node"))?;
    let file = found.canonicalize().ok()?;
    if is_native(&file) && file.file_name()?.to_string_lossy().starts_with("node") {
        return Some(file);
    }

    // A version manager's shim needs the operator's home, so it is asked which Node it stands for.
    let mut shim = std::process::Command::new(found);
    let asked =
        shim.env_clear().envs(site.variables()).args(["-p", "process.execPath"]).current_dir("/").output().ok()?;
    Path::new(std::str::from_utf8(&asked.stdout).ok()?.trim()).canonicalize().ok()
}
