//! A plan as a Seatbelt profile. It refuses everything, and then allows one thing on each line.
//!
//! The plan's paths carry over as they are. Seatbelt filters operations and not system calls, so the plan's calls
//! decide which families of operations are allowed.

use std::path::{Path, PathBuf};

use aumos_plan::{Access, Answer, Plan};

/// What the loader and the system's libraries need before any program can start.
const FOUNDATION: &str = r#"(version 1)
(deny default)
; As under Landlock, a file's name and size are guarded by the account alone.
(allow file-read-metadata)
; The loader, the shared cache, time zones, and the libraries that Homebrew's programs link to.
(allow file-read-data (literal "/"))
(allow file-read* file-map-executable (subpath "/usr/lib") (subpath "/System/Library") (subpath "/Library/Apple"))
(allow file-read* file-map-executable (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes"))
(allow file-read* file-map-executable (subpath "/opt/homebrew/Cellar") (subpath "/usr/local/Cellar"))
(allow file-read* (subpath "/private/var/db/dyld") (subpath "/private/var/db/timezone") (subpath "/usr/share/icu"))
(allow file-read* (literal "/dev/random") (literal "/dev/urandom"))
; Its own open descriptors, which is where /dev/stdout leads.
(allow file-read-data file-write-data (subpath "/dev/fd"))
; The size of the machine and the system's version, but no other process's arguments.
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os"))
(allow sysctl-read (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.boottime" "kern.usrstack64"))
(allow sysctl-read (sysctl-name "kern.maxfilesperproc" "kern.secure_kernel" "vm.loadavg" "sysctl.proc_translated"))
(allow process-info* (target self))
"#;

const PROCESSES: &str = r#"; The policy allows child processes.
(allow process-fork)
(allow process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
; The stubs in /usr/bin, such as python3 and git, lead into the developer tools.
(allow file-read* file-map-executable process-exec (subpath "/Library/Developer/CommandLineTools"))
(allow file-read* (subpath "/private/var/select"))
"#;

const SIGNALS: &str =
    "; The policy allows signals. The keeper is outside this sandbox.\n(allow signal (target same-sandbox))\n";

const CERTIFICATES: &str = r#"; The policy allows sockets, and certificate checks come with them.
(allow mach-lookup (global-name "com.apple.trustd" "com.apple.trustd.agent"))
"#;

const OPEN_NETWORK: &str = r#"; The network is open, so the run resolves names itself.
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote udp "*:*"))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow sysctl-read (sysctl-name-prefix "net.routetable."))
(allow mach-lookup (global-name "com.apple.networkd"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

const TERMINALS: &str = r#"; Terminals of its own making, which on macOS are not in a folder.
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
"#;

/// With a `proxy_port`, that port of loopback is all of IP that it allows. `resolve` follows links, and gives nothing for
/// a path that does not exist.
pub(super) fn profile(
    plan: &Plan,
    proxy_port: Option<u16>,
    resolve: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<String, String> {
    let mut text = String::from(FOUNDATION);
    let has_network = allows(plan, "socket") && allows(plan, "connect");
    let has_terminals = plan.grants.iter().any(|grant| grant.path == "/dev/pts");
    for (allowed, rules) in [
        (allows(plan, "fork"), PROCESSES),
        (allows(plan, "kill"), SIGNALS),
        (has_network, CERTIFICATES),
        (has_network && proxy_port.is_none(), OPEN_NETWORK),
        (has_terminals, TERMINALS),
    ] {
        text += if allowed { rules } else { "" };
    }
    if let Some(port) = proxy_port.filter(|_| has_network) {
        text += &format!("; The broker.\n(allow network-outbound (remote tcp \"localhost:{port}\"))\n");
    } else if has_network {
        let ports = plan.tcp.as_ref().map_or(vec!["*".into()], |tcp| tcp.connect.iter().map(u16::to_string).collect());
        text.extend(ports.iter().map(|port| format!("(allow network-outbound (remote tcp \"*:{port}\"))\n")));
    }
    text += "; The policy's paths.\n";
    for grant in &plan.grants {
        let Some(path) = resolve(Path::new(&grant.path)) else { continue };
        let below = format!("(subpath {})", quoted(&path)?);
        for access in &grant.access {
            text += &match access {
                Access::Read => format!("(allow file-read* {below})\n"),
                Access::Write => format!("(allow file-write* file-link {below})\n"),
                Access::Execute => format!("(allow process-exec file-map-executable {below})\n"),
                Access::Ioctl => format!("(allow file-ioctl {below})\n"),
                Access::Connect if !has_network => continue,
                Access::Connect if grant.access.contains(&Access::Write) => format!(
                    "(allow network-outbound (remote unix-socket {below}))\n\
                     (allow network-bind network-inbound (local unix-socket {below}))\n"
                ),
                Access::Connect => format!("(allow network-outbound (remote unix-socket {below}))\n"),
            };
        }
    }
    if has_network {
        text += "(allow system-socket (socket-domain AF_UNIX))\n";
    }
    // Last, because a later rule wins. A flag such as `uchg` would keep a file from being wiped.
    Ok(text + "(deny file-write-flags file-write-setugid file-write-acl file-write-mount)\n")
}

/// Whether the plan allows `call` whatever its arguments, apart from particular refusals.
fn allows(plan: &Plan, call: &str) -> bool {
    let rules =
        plan.syscalls.values().filter(|rule| rule.when.is_empty() && rule.calls.iter().any(|name| name == call));
    let answers: Vec<bool> = rules.map(|rule| rule.answer == Answer::Allow).collect();
    !answers.is_empty() && !answers.contains(&false)
}

/// A Scheme string, from which no path can break out.
fn quoted(path: &Path) -> Result<String, String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or_else(|| format!("{path:?} cannot be written into a Seatbelt profile; rename it"))?;
    Ok(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

#[cfg(test)]
mod tests {
    use aumos_plan::{Facts, Place, Policy, Profile, Tcp};

    use super::*;

    fn plan(profile: Profile, program: &str) -> Plan {
        let mut facts = Facts::default();
        facts
            .add(Place::Home, "/var/slot/home")
            .add(Place::Package, "/var/slot/package")
            .add(Place::Run, "/var/slot/run");
        Policy::built_in(profile).plan(facts.add(Place::Programs, program))
    }

    /// The links and absences of a Mac.
    fn on_a_mac(path: &Path) -> Option<PathBuf> {
        let is_under = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        let private = Path::new("/private").join(path.strip_prefix("/").ok()?);
        (!is_under(&["/proc", "/sys", "/run", "/dev/pts"]))
            .then(|| if is_under(&["/etc", "/var"]) { private } else { path.into() })
    }

    /// Reads a profile as Scheme would: for each top-level form, its words and strings in order.
    fn forms(profile: &str) -> Vec<Vec<String>> {
        let (mut forms, mut depth) = (Vec::<Vec<String>>::new(), 0);
        let mut chars = profile.chars().peekable();
        while let Some(c) = chars.next() {
            let mut word = String::new();
            match c {
                ';' => _ = chars.find(|&c| c == '\n'),
                '(' if depth == 0 => (depth, _) = (1, forms.push(Vec::new())),
                '(' => depth += 1,
                ')' => depth -= 1,
                '"' => {
                    while let Some(c) = Some(chars.next().expect("a closing quote")).filter(|&c| c != '"') {
                        word.push(if c == '\\' { chars.next().unwrap() } else { c });
                    }
                }
                c if c.is_whitespace() => {}
                c => {
                    word.push(c);
                    word.extend(std::iter::from_fn(|| chars.next_if(|c| !c.is_whitespace() && !"()\"".contains(*c))));
                }
            }
            assert!(depth > 0 || (depth == 0 && word.is_empty()), "stray text in {profile}");
            if !word.is_empty() {
                forms.last_mut().unwrap().push(word);
            }
        }
        assert_eq!(depth, 0);
        forms
    }

    fn allowed(plan: &Plan, operation: &str) -> Vec<Vec<String>> {
        let forms = forms(&profile(plan, None, on_a_mac).unwrap());
        assert_eq!(forms[..2], [["version", "1"], ["deny", "default"]]);
        forms
            .into_iter()
            .filter(|form| form[0] == "allow" && form.iter().any(|word| word.starts_with(operation)))
            .collect()
    }

    fn may(plan: &Plan, operation: &str, path: &str) -> bool {
        let path = on_a_mac(Path::new(path)).unwrap();
        let covers = |pair: &[String]| pair[0] == "subpath" && path.starts_with(&pair[1]);
        allowed(plan, operation).iter().any(|form| form.windows(2).any(covers))
    }

    #[test]
    fn the_profile_gives_the_same_answers_as_the_plan() {
        let paths = [
            "/Users/ann/.aumos/fund.db",
            "/System/Volumes/Data/Users/ann",
            "/var/other-slot/home",
            "/var/slot/home/x",
            "/var/slot/package/x",
            "/var/slot/run/mcp.json",
            "/etc/hosts",
            "/bin/sh",
            "/opt/node",
            "/tmp/x",
            "/dev/null",
        ];
        let operations =
            [(Access::Read, "file-read*"), (Access::Write, "file-write*"), (Access::Execute, "process-exec")];
        for plan in Profile::ALL.map(|profile| plan(profile, "/opt/node")) {
            assert!(may(&plan, "process-exec", "/opt/node") && !may(&plan, "file-read*", paths[0]));
            for (path, (access, operation)) in paths.into_iter().flat_map(|path| operations.map(|pair| (path, pair))) {
                let planned = plan.grant_for(Path::new(path), access, Path::to_path_buf).is_some();
                assert_eq!(may(&plan, operation, path), planned, "{access} {path}");
            }
        }
    }

    #[test]
    fn a_recipe_has_no_network_child_signal_service_or_writable_file() {
        for operation in ["network-", "process-fork", "signal", "mach-lookup", "file-write*", "pseudo-tty"] {
            assert!(!allowed(&plan(Profile::Agent, "/opt/node"), operation).is_empty(), "{operation}");
            assert!(allowed(&plan(Profile::Recipe, "/opt/node"), operation).is_empty(), "{operation}");
        }
    }

    #[test]
    fn a_limit_on_tcp_ports_carries_over() {
        let mut plan = plan(Profile::Agent, "/opt/node");
        let ports =
            |plan: &Plan| allowed(plan, "tcp").into_iter().filter_map(|mut form| form.pop()).collect::<Vec<_>>();
        assert_eq!(ports(&plan), ["*:*"]);
        plan.tcp = Some(Tcp { connect: [80, 443].into(), why: "web".into() });
        assert_eq!(ports(&plan), ["*:80", "*:443"]);
    }

    #[test]
    fn a_brokered_run_has_one_port_and_no_resolver() {
        let on_ip = |proxy_port| {
            let forms = forms(&profile(&plan(Profile::Agent, "/opt/node"), proxy_port, on_a_mac).unwrap());
            let is_on_ip = |word: &String| ["ip", "tcp", "udp"].contains(&word.as_str()) || word.contains("DNS");
            forms.into_iter().filter(|form| form.iter().any(is_on_ip)).collect::<Vec<_>>()
        };
        assert!(on_ip(None).len() > 3);
        assert_eq!(on_ip(Some(4001)), [["allow", "network-outbound", "remote", "tcp", "localhost:4001"]]);
    }

    #[test]
    fn a_path_stays_a_path() {
        let odd = r#"/opt/a\")) (allow default) ;한글"#;
        let plan_with_odd = plan(Profile::Recipe, odd);
        assert!(may(&plan_with_odd, "process-exec", odd) && allowed(&plan_with_odd, "default").is_empty());
        assert!(profile(&plan(Profile::Recipe, "/opt/a\nb"), None, on_a_mac).is_err());
    }
}
