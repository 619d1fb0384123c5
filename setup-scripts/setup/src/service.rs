//! Installs `aumos-supervisor serve` for one operator, with systemd or launchd.

use std::fs;
use std::path::{Path, PathBuf};

use nix::unistd::User;

use crate::change::{Access, Change, Tool};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::platform::Platform;

const UNIT: &str = include_str!("../../units/aumos-supervisor.service");
const UNITS: &str = "/etc/systemd/system";
const UNIT_PREFIX: &str = "aumos-supervisor@";
const WANTED: &str = "/etc/systemd/system/multi-user.target.wants";

const PLIST: &str = include_str!("../../units/aumos-supervisor.plist");
const DAEMONS: &str = "/Library/LaunchDaemons";
const LABEL_PREFIX: &str = "aumos-supervisor.";

/// Adds the changes that start the operator's service now and at every boot.
pub fn install(plan: &mut Plan, platform: Platform, operator: &User, supervisor: &Path) -> Result {
    match platform {
        Platform::Linux => install_unit(plan, operator, supervisor),
        Platform::MacOs => install_daemon(plan, operator, supervisor),
    }
}

/// Adds the changes that stop and remove every operator's service.
pub fn uninstall(plan: &mut Plan, platform: Platform) -> Result {
    match platform {
        Platform::Linux => uninstall_units(plan),
        Platform::MacOs => uninstall_daemons(plan),
    }
}

fn install_unit(plan: &mut Plan, operator: &User, supervisor: &Path) -> Result {
    if !is_systemd_running() {
        return Err(Error::NoSystemd);
    }
    let is_plain = operator.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let name =
        format!("{UNIT_PREFIX}{}.service", if is_plain { operator.name.clone() } else { operator.uid.to_string() });
    plan.shared_folder(WANTED)?;
    let planned = plan.changes().len();
    // A percent sign starts one of systemd's specifiers.
    let unit = fill(UNIT, operator, supervisor, |text| text.replace('%', "%%"))?;
    plan.file(Path::new(UNITS).join(&name), unit, Access::root(0o644))?;

    let state =
        Tool::new(["systemctl", "show", "--property=ActiveState,UnitFileState,NeedDaemonReload", &name]).run()?;
    let is = |wanted: &str| String::from_utf8_lossy(&state).lines().any(|line| line == wanted);
    let is_current = plan.changes().len() == planned && is("NeedDaemonReload=no");
    if !(is_current && is("UnitFileState=enabled") && is("ActiveState=active")) {
        // `enable` reloads the units too, and `restart` starts one that is not running.
        plan.extend(["enable", "restart"].map(|verb| Change::Run(Tool::new(["systemctl", verb, &name]))));
    }
    Ok(())
}

fn uninstall_units(plan: &mut Plan) -> Result {
    let units = installed(UNITS, UNIT_PREFIX);
    for (name, path) in &units {
        if name.ends_with(".service") && is_systemd_running() {
            plan.push(Change::Run(Tool::new(["systemctl", "stop", name])));
        }
        plan.remove_file(Path::new(WANTED).join(name))?;
        plan.remove_file(path)?;
    }
    if !units.is_empty() && is_systemd_running() {
        plan.push(Change::Run(Tool::new(["systemctl", "daemon-reload"])));
    }
    Ok(())
}

fn is_systemd_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

fn install_daemon(plan: &mut Plan, operator: &User, supervisor: &Path) -> Result {
    let label = format!("{LABEL_PREFIX}{}", operator.uid);
    let path = format!("{DAEMONS}/{label}.plist");
    let planned = plan.changes().len();
    plan.file(&path, plist(operator, supervisor)?, Access::root(0o644))?;
    let unload = unload(&label);
    if unload.is_none() || plan.changes().len() > planned {
        plan.extend(unload);
        plan.push(Change::Run(Tool::new(["launchctl", "bootstrap", "system", &path])));
    }
    Ok(())
}

fn uninstall_daemons(plan: &mut Plan) -> Result {
    for (name, path) in installed(DAEMONS, LABEL_PREFIX) {
        plan.extend(name.strip_suffix(".plist").and_then(unload));
        plan.remove_file(path)?;
    }
    Ok(())
}

/// None if launchd does not have it loaded.
fn unload(label: &str) -> Option<Change> {
    let target = format!("system/{label}");
    Tool::new(["launchctl", "print", &target]).run().ok()?;
    Some(Change::Run(Tool::new(["launchctl", "bootout", &target])))
}

fn plist(operator: &User, supervisor: &Path) -> Result<String> {
    fill(PLIST, operator, supervisor, |text| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

/// Our files in `folder`, by name. A folder of the administrator's overrides is not ours.
fn installed(folder: &str, prefix: &str) -> Vec<(String, PathBuf)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
    let named = files.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())));
    named.filter(|(name, _)| name.starts_with(prefix)).collect()
}

/// Fills each `@NAME@` in one pass, so that no value is read as a name.
fn fill(template: &str, operator: &User, supervisor: &Path, escape: fn(&str) -> String) -> Result<String> {
    let quotable = |path: &Path| {
        let text = path.to_str().filter(|text| !text.contains(|c: char| c.is_control() || "\"'\\".contains(c)));
        text.map(escape).ok_or_else(|| Error::UnquotablePath(path.into()))
    };
    let piece = |piece| match piece {
        "UID" => Ok(operator.uid.to_string()),
        "USER" => Ok(escape(&operator.name)),
        "HOME" => quotable(&operator.dir),
        "SUPERVISOR" => quotable(supervisor),
        text => Ok(text.to_owned()),
    };
    template.split('@').map(piece).collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn operator(home: &str) -> User {
        let anyone = User::from_name("root").unwrap().unwrap();
        User { name: "ann".into(), uid: 501.into(), dir: home.into(), ..anyone }
    }

    #[test]
    fn pythons_plist_reader_finds_the_values_as_they_were_given() {
        let plist = plist(&operator("/Users/A & <B> @UID@ 한글"), Path::new("/opt/my tools/aumos-supervisor")).unwrap();
        let read = "import plistlib, sys; p = plistlib.loads(sys.argv[1].encode())\n\
            print(p['Label'], p['UserName'], p['ProgramArguments'], p['EnvironmentVariables'], oct(p['Umask']), p['KeepAlive'])";
        let output = Command::new("python3").args(["-X", "utf8", "-c", read, &plist]).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            "aumos-supervisor.501 ann ['/opt/my tools/aumos-supervisor', 'serve'] \
             {'HOME': '/Users/A & <B> @UID@ 한글'} 0o77 True\n"
        );
    }

    #[test]
    fn a_path_cannot_add_a_line_to_the_unit() {
        let filled = fill(UNIT, &operator("/home/a\nUser=0"), Path::new("/bin/x"), str::to_owned);
        assert!(matches!(filled, Err(Error::UnquotablePath(_))));
    }
}
