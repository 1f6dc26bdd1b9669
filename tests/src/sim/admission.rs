//! Whether `perf_event_open` accepts an event. The checks are in the kernel's order, which decides
//! the error when several apply.

use pmuscope_core::{Attr, Descriptor, Errno, Flag, Subject};

use super::Sim;
use super::counters::{CounterId, Counters, Event, State};
use super::load::{Demand, Load};
use super::pmu::{EXTENDED_TYPE_SHIFT, Kind, Pmu, Role, Vendor};

const EXCLUSIONS: [Flag; 6] = [
    Flag::ExcludeUser,
    Flag::ExcludeKernel,
    Flag::ExcludeHv,
    Flag::ExcludeIdle,
    Flag::ExcludeHost,
    Flag::ExcludeGuest,
];

impl Sim {
    /// The event as it will be counted, and its leader.
    pub(super) fn admit(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<(Event, Option<CounterId>), Errno> {
        let counters = self.counters.borrow();
        // This comes before the event is looked at, so it hides a missing PMU.
        let counts_kernel = !attr.has(Flag::ExcludeKernel);
        refuse_if(self.paranoia >= 3 || self.paranoia == 2 && counts_kernel, Errno::EACCES)?;
        refuse_if(counters.is_full(), Errno::EMFILE)?;
        let leader = leader.map(|leader| counters.find(leader)).transpose()?;
        let thread = self.find_thread(subject)?;
        let is_placed = cpu.map_or(thread.is_some(), |cpu| self.possible_cpus.contains(&cpu));
        refuse_if(!is_placed, Errno::EINVAL)?;

        let pmu = self.find_pmu(attr, cpu);
        let role = pmu.map_or(Role::Other, |(_, pmu)| pmu.role(attr));
        let mut event =
            Event { attr: *attr, thread, cpu, hardware: None, role, demand: Demand::default() };
        refuse_if(self.missing_events.contains(&(attr.pmu_type(), attr.config())), Errno::ENOENT)?;
        if !self.accepts_everything {
            let (index, pmu) = pmu.ok_or(Errno::ENOENT)?;
            event.hardware = pmu.is_hardware().then_some(index);
            event.demand = pmu.demand(attr);
            let leading = leader.map(|leader| &counters[leader].event);
            let needs_interrupt = pmu.is_core() && attr.rate().is_some();
            refuse_if(needs_interrupt && !self.has_overflow_interrupt, Errno::EOPNOTSUPP)?;
            check_event(pmu, &event, leading)?;
            check_room(pmu, &event, &counters, leader)?;
            leader.map(|leader| check_membership(&event, &counters, leader)).transpose()?;
            // A share has no counter of its own, so it is of the modes that its `slots` counts.
            if let (Role::TopDown(_), Some(slots)) = (role, leading) {
                for flag in [Flag::ExcludeUser, Flag::ExcludeKernel] {
                    event.attr = event.attr.with(flag, slots.attr.has(flag));
                }
            }
        }

        if let (None, Some(cpu)) = (thread, cpu) {
            refuse_if(self.paranoia >= 1, Errno::EACCES)?;
            refuse_if(!self.online_cpus.borrow().contains(&cpu), Errno::ENODEV)?;
        }
        Ok((event, leader))
    }

    fn find_thread(&self, subject: Subject<'_>) -> Result<Option<u32>, Errno> {
        match subject {
            Subject::Thread(tid) if self.threads.borrow().exists(tid) => Ok(Some(tid)),
            Subject::Thread(_) => Err(Errno::ESRCH),
            Subject::Everything => Ok(None),
            Subject::Cgroup(directory) => self.files.borrow().list(directory).map(|_| None),
            _ => Err(Errno::EOPNOTSUPP),
        }
    }

    fn find_pmu(&self, attr: &Attr, cpu: Option<u32>) -> Option<(usize, &Pmu)> {
        let (pmus, files) = (self.pmus.iter().enumerate(), self.files.borrow());
        let with_type = |id: u64| pmus.clone().find(|(_, pmu)| u64::from(pmu.type_id) == id);
        let is_generic = matches!(attr.pmu_type(), Attr::HARDWARE | Attr::HW_CACHE);
        let extended_type = attr.config() >> EXTENDED_TYPE_SHIFT;
        if is_generic && extended_type != 0 && with_type(extended_type).is_some() {
            let is_old = files.is_kernel_before([6, 6]);
            let takes_it =
                |pmu: &Pmu| pmu.is_core() && !(is_old && pmu.kind == Kind::Core(Vendor::Arm));
            return with_type(extended_type).filter(|(_, pmu)| takes_it(pmu));
        }
        if !is_generic && attr.pmu_type() != Attr::RAW {
            return with_type(attr.pmu_type().into());
        }
        // Where no PMU has the type, as on Arm, the first that takes the event gets it. Linux 6.1
        // tries the oldest first, and 6.12 the newest.
        with_type(Attr::RAW.into()).or_else(|| {
            let takers = (pmus.clone())
                .filter(|(_, pmu)| pmu.is_core() && cpu.is_none_or(|cpu| pmu.covers(cpu)));
            if files.is_kernel_before([6, 2]) {
                takers.min_by_key(|(_, pmu)| pmu.type_id)
            } else {
                takers.max_by_key(|(_, pmu)| pmu.type_id)
            }
        })
    }
}

/// What the driver says about the event itself.
fn check_event(pmu: &Pmu, event: &Event, leader: Option<&Event>) -> Result<(), Errno> {
    let Event { attr, thread, cpu, role, .. } = event;
    pmu.look_up(attr)?;
    refuse_if(cpu.is_some_and(|cpu| !pmu.covers(cpu)), Errno::ENOENT)?;
    let excludes = EXCLUSIONS.into_iter().any(|flag| attr.has(flag));
    match pmu.kind {
        Kind::Software | Kind::Core(Vendor::RiscV) => Ok(()),
        Kind::Msr => refuse_if(excludes, Errno::EINVAL),
        Kind::Uncore => refuse_if(excludes || thread.is_some(), Errno::EINVAL),
        Kind::Core(Vendor::Arm) => refuse_if(attr.has(Flag::ExcludeIdle), Errno::EOPNOTSUPP),
        Kind::Core(Vendor::Intel | Vendor::Amd) => {
            let is_sampled = attr.rate().is_some();
            refuse_if(attr.precise_ip() > pmu.max_precise, Errno::EOPNOTSUPP)?;
            refuse_if(attr.precise_ip() > 0 && !is_sampled, Errno::EINVAL)?;
            // A share needs `slots` to lead it, and neither of the two can be sampled.
            let is_led =
                leader.is_some_and(|it| it.role == Role::Slots && it.attr.rate().is_none());
            refuse_if(matches!(role, Role::TopDown(_)) && (is_sampled || !is_led), Errno::EINVAL)
        }
    }
}

/// The driver tries the group on an empty PMU, so one that passes may still never run.
fn check_room(
    pmu: &Pmu,
    event: &Event,
    counters: &Counters,
    leader: Option<CounterId>,
) -> Result<(), Errno> {
    // RISC-V's tries nothing.
    if pmu.kind == Kind::Core(Vendor::RiscV) {
        return Ok(());
    }
    // Arm's driver passes over a stopped event, even the leader, unless an exec will start it.
    let is_tried = |event: &Event, is_on: bool| {
        pmu.kind != Kind::Core(Vendor::Arm) || is_on || event.attr.has(Flag::EnableOnExec)
    };
    let demands = (leader.into_iter().flat_map(|leader| counters.members(leader)))
        .map(|member| (&member.event, member.state == State::On))
        .chain([(event, !event.attr.has(Flag::Disabled))])
        .filter(|&(other, is_on)| other.hardware == event.hardware && is_tried(other, is_on))
        // Only the real scheduler minds the sibling thread.
        .map(|(other, _)| Demand { halves_counters: false, ..other.demand });
    refuse_if(Load::default().plus(demands, pmu.general_counters).is_none(), Errno::EINVAL)
}

fn check_membership(event: &Event, counters: &Counters, leader: CounterId) -> Result<(), Errno> {
    let context = |event: &Event| (event.thread, event.cpu, event.attr.has(Flag::Inherit));
    let spans_pmus = event.hardware.zip(counters.hardware_of(leader)).is_some_and(|(a, b)| a != b);
    let claims_leaders_right = event.attr.has(Flag::Pinned) || event.attr.has(Flag::Exclusive);
    refuse_if(
        counters[leader].leader != leader
            || context(event) != context(&counters[leader].event)
            || spans_pmus
            || claims_leaders_right,
        Errno::EINVAL,
    )
}

fn refuse_if(condition: bool, error: Errno) -> Result<(), Errno> {
    if condition { Err(error) } else { Ok(()) }
}
