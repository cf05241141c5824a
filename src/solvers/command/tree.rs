//! All processes of one trial: its process group, and on Linux also whatever left the group but
//! still carries the trial's mark in its environment.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

const VARIABLE: &str = "TRIALGRID_MARK";

/// Waits for its input to close, as it does even if this process is killed; then it kills what
/// carries a mark of this run.
const WATCHDOG: &str = r#"read -r _
for file in $(grep -lsz "^$0" /proc/[0-9]*/environ); do
    pid=${file#/proc/}; kill -9 "${pid%/environ}"
done"#;

/// What all marks of this process start with, and its watchdog.
static RUN: LazyLock<(String, Option<Child>)> = LazyLock::new(|| {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let run = format!("{}-{now}-", std::process::id());
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args(["-c", WATCHDOG, &format!("{VARIABLE}={run}")]).current_dir("/").process_group(0);
    (run, watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok())
});

pub struct Tree {
    pub leader: i32,
    pub mark: String,
}

impl Tree {
    /// Gives `command` a mark of its own, and returns it as it stands in an environment.
    pub fn mark(command: &mut Command) -> String {
        static TRIALS: AtomicU64 = AtomicU64::new(0);
        let value = format!("{}{}", RUN.0, TRIALS.fetch_add(1, Ordering::Relaxed));
        command.env(VARIABLE, &value);
        format!("{VARIABLE}={value}")
    }

    /// The living members, each with its resident pages.
    fn members(&self) -> Vec<(i32, u64)> {
        let member = |entry: std::fs::DirEntry| {
            let pid: i32 = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            // The fields after the name: the state is first, the group third, the pages 22nd.
            let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
            let marked = || {
                let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
                environment.split(|&byte| byte == 0).any(|entry| entry == self.mark.as_bytes())
            };
            let belongs =
                fields[0] != "Z" && (fields.get(2)?.parse() == Ok(self.leader) || marked());
            belongs.then_some((pid, fields.get(21)?.parse().ok()?))
        };
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(member).collect()
    }

    /// Resident bytes.
    pub fn memory(&self) -> u64 {
        // SAFETY: the call takes no pointer.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        page * self.members().iter().map(|member| member.1).sum::<u64>()
    }

    pub fn kill_group(&self) {
        kill(-self.leader);
    }

    pub fn kill_all(&self) {
        self.kill_group();
        kill(self.leader);
        // A member may fork between being listed and being killed.
        for members in
            std::iter::repeat_with(|| self.members()).take(100).take_while(|m| !m.is_empty())
        {
            members.into_iter().for_each(|(pid, _)| kill(pid));
        }
    }
}

fn kill(pid: i32) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::kill(pid, libc::SIGKILL) };
}
