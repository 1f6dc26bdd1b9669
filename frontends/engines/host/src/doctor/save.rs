//! Copying a machine into a folder. Only what is listed here is copied, so nothing private is.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::{fs, io};

use pmuscope_core::internal::{Files, each_tracepoint};
use pmuscope_core::{CpuIdentity, Kernel};
use pmuscope_sys::Signals;

const PMUS: &str = "/sys/bus/event_source/devices";
const PMU_FILES: [&str; 6] = ["type", "cpumask", "cpus", "identifier", "alias", "rdpmc"];
const PMU_FOLDERS: [&str; 3] = ["format", "events", "caps"];

const CPUS: &str = "/sys/devices/system/cpu";
const CPU_LISTS: [&str; 5] = ["online", "present", "possible", "smt/active", "smt/control"];
const CPU_FILES: [&str; 5] = [
    "topology/physical_package_id",
    "topology/die_id",
    "topology/core_id",
    "topology/thread_siblings_list",
    "regs/identification/midr_el1",
];

const SETTINGS: [&str; 5] =
    ["perf_event_paranoid", "nmi_watchdog", "kptr_restrict", "perf_user_access", "osrelease"];

/// Boards also put their serial number in that file.
const CPUINFO_KEYS: [&str; 5] = ["model name", "isa", "mvendorid", "marchid", "mimpid"];

/// A 32-bit Arm kernel tells each CPU's type only by these lines.
const ARM_CPUINFO_KEYS: [&str; 5] =
    ["processor", "CPU implementer", "CPU variant", "CPU part", "CPU revision"];

const TRACEFS: [&str; 2] = ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"];

/// Each of these lists probes that users have made, whose names are those of their own code.
const PROBE_LISTS: [&str; 3] = ["dynamic_events", "kprobe_events", "uprobe_events"];

const DEVICE_TREE: &str = "/sys/firmware/devicetree/base";
const ACPI_TABLES: &str = "/sys/firmware/acpi/tables";

/// These stand for what the `cpuid` instruction tells.
const CPU_ID: &str = "cpuid";
const TSC_HZ: &str = "tsc_hz";
const HYPERVISOR: &str = "hypervisor";

/// Writes what planning and listing read of the machine into `folder`, which must be new or empty.
///
/// It is written whole or not at all.
pub fn save(kernel: &dyn Kernel, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if folder.read_dir()?.next().is_some() {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    }
    let copier = Copier { kernel, files: RefCell::default() };
    copier.identity();
    copier.cpus();
    copier.pmus();
    copier.files("/proc/sys/kernel", SETTINGS);
    copier.firmware();
    copier.tracepoints();
    // An empty batch fails if a link was lost, and files with it.
    Files(kernel).fetch([""; 0]).map_err(io::Error::other)?;
    // The reading may take long, but Ctrl-C can wait for the writing.
    let _blocked = Signals::block();
    let write = |(path, text): (PathBuf, String)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)
    };
    copier.files.into_inner().into_iter().try_for_each(write).inspect_err(|_| {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    })
}

/// What the CPU of a saved machine said about itself.
pub fn saved_identity(folder: &Path) -> CpuIdentity {
    let read = |name| pmuscope_text::read_to_string(fs::File::open(folder.join(name))?, 1);
    let text = |name| read(name).unwrap_or_default();
    CpuIdentity::new(text(CPU_ID).trim())
        .with_tsc_hz(text(TSC_HZ).trim().parse().ok())
        .with_virtualized(folder.join(HYPERVISOR).exists())
}

struct Copier<'c> {
    kernel: &'c dyn Kernel,
    /// Each has its path in the folder, and its text.
    files: RefCell<Vec<(PathBuf, String)>>,
}

impl Copier<'_> {
    fn identity(&self) {
        let identity = self.kernel.identify_cpu();
        self.add(CPU_ID, &format!("{}\n", identity.id()));
        if let Some(hz) = identity.tsc_hz() {
            self.add(TSC_HZ, &format!("{hz}\n"));
        }
        if identity.is_virtualized() {
            self.add(HYPERVISOR, "");
        }
        let cpuinfo = Files(self.kernel).text("/proc/cpuinfo").unwrap_or_default();
        let lines = || cpuinfo.split_inclusive('\n');
        let has_key = |line: &str, key| line.split(':').next().map(str::trim) == Some(key);
        let line_of = |key| lines().find(|line| has_key(line, key));
        let mut kept: String = CPUINFO_KEYS.into_iter().filter_map(line_of).collect();
        if line_of("CPU part").is_some() {
            kept.extend(
                lines().filter(|line| ARM_CPUINFO_KEYS.iter().any(|key| has_key(line, key))),
            );
        }
        self.add("/proc/cpuinfo", &kept);
    }

    fn cpus(&self) {
        self.files(CPUS, CPU_LISTS);
        for name in Files(self.kernel).names(CPUS) {
            self.files(&format!("{CPUS}/{name}"), CPU_FILES);
        }
    }

    fn pmus(&self) {
        for pmu in Files(self.kernel).names(PMUS) {
            self.files(&format!("{PMUS}/{pmu}"), PMU_FILES);
            for folder in PMU_FOLDERS.map(|folder| format!("{PMUS}/{pmu}/{folder}")) {
                self.files(&folder, Files(self.kernel).names(&folder));
            }
        }
    }

    /// Of these only the names matter, so they are left empty.
    fn firmware(&self) {
        let is_telling = |name: &String| matches!(&**name, "NFIT" | "cpus") || name.contains("pmu");
        for folder in [ACPI_TABLES, DEVICE_TREE, &format!("{DEVICE_TREE}/soc")] {
            for name in Files(self.kernel).names(folder).into_iter().filter(is_telling) {
                self.add(&format!("{folder}/{name}"), "");
            }
        }
    }

    /// A user who cannot list them saves none, and lists none on the running machine either.
    fn tracepoints(&self) {
        let lists = TRACEFS.iter().flat_map(|root| PROBE_LISTS.map(|it| format!("{root}/{it}")));
        let whole = lists.filter_map(|path| Files(self.kernel).bytes(&path).ok());
        let probes: String =
            whole.map(|list| String::from_utf8_lossy(&list).into_owned()).collect();
        let is_users = |system: &str| {
            system.starts_with("user_events") || probes.contains(&format!(":{system}/"))
        };
        let mut ids = Vec::new();
        let _ = each_tracepoint(self.kernel, |system, name| {
            ids.extend((!is_users(system)).then(|| format!("events/{system}/{name}/id")));
        });
        for path in ids {
            let id =
                TRACEFS.iter().find_map(|root| Files(self.kernel).text(&format!("{root}/{path}")));
            self.add(&format!("{}/{path}", TRACEFS[0]), &id.unwrap_or_default());
        }
    }

    /// Copies those that can be read.
    fn files(&self, folder: &str, names: impl IntoIterator<Item: AsRef<str>>) {
        for name in names {
            let path = format!("{folder}/{}", name.as_ref());
            if let Some(text) = Files(self.kernel).text(&path) {
                self.add(&path, &text);
            }
        }
    }

    fn add(&self, path: &str, text: &str) {
        self.files.borrow_mut().push((path.trim_start_matches('/').into(), text.into()));
    }
}
