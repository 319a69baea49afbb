//! Landlock and seccomp: what a process gives up for good, for itself and all that it starts.

use std::collections::BTreeMap;
use std::env;
use std::error::Error;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::Walls;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
/// A system call, and the cases in which it is refused. With none, it always is.
type Refusal = (libc::c_long, Vec<SeccompRule>);

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// On x86-64, each call has a second number with this bit.
const X32: i64 = 0x4000_0000;
/// The part of a socket's type that is no flag.
const SOCKET_TYPE: u64 = 0xf;

/// What no namespace keeps apart: the user's keyrings, sockets to a hypervisor, and ways around this filter.
pub fn system_calls() -> Outcome {
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let other_family = families.into_iter().map(|family| condition(0, Ne, family)).collect::<Outcome<_>>()?;
    refuse(libc::EAFNOSUPPORT, vec![(libc::SYS_socket, vec![SeccompRule::new(other_family)?])])?;
    let calls = [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_io_uring_setup, libc::SYS_bpf];
    refuse(libc::ENOSYS, always(&calls))
}

/// The walls for a process that shares the machine's files, network and processes.
pub fn without_namespaces(walls: &Walls) -> Outcome {
    caps::clear(None, caps::CapSet::Permitted)?;
    files(walls)?;
    if !walls.network {
        // One of a pair of datagram sockets can still send to any address.
        let is_type = |kind| when(1, MaskedEq(SOCKET_TYPE), kind);
        let pairs = (libc::SYS_socketpair, vec![is_type(libc::SOCK_DGRAM)?, is_type(libc::SOCK_RAW)?]);
        // This error names the cause in any program's output, which "permission denied" would not.
        refuse(libc::ENETUNREACH, vec![(libc::SYS_socket, Vec::new()), pairs])?;
    }
    other_processes()
}

fn files(walls: &Walls) -> Outcome {
    // Before its third version, Landlock lets any file be truncated.
    let needed = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let needed = needed.handle_access(AccessFs::from_all(ABI::V3));
    let needed = needed.map_err(|_| "it needs Linux 6.2 or later, with Landlock turned on")?;
    let read = AccessFs::from_read(ABI::V6);
    let all = AccessFs::from_all(ABI::V6);
    (needed.set_compatibility(CompatLevel::BestEffort).handle_access(all)?.scope(Scope::Signal)?.create()?)
        .add_rules(path_beneath_rules(&walls.read, read))?
        // Landlock itself keeps the memory, environment and open files of other processes from it.
        .add_rules(path_beneath_rules(["/proc"], read))?
        .add_rules(path_beneath_rules(DEVICES, all))?
        .add_rules(path_beneath_rules(&walls.write, all))?
        .restrict_self()?;
    Ok(())
}

/// Their queues, shared memory and limits; and the supervisor's life, where Landlock cannot yet hold signals in.
fn other_processes() -> Outcome {
    let mut refusals = always(&[
        libc::SYS_shmget,
        libc::SYS_shmat,
        libc::SYS_shmctl,
        libc::SYS_msgget,
        libc::SYS_msgsnd,
        libc::SYS_msgrcv,
        libc::SYS_msgctl,
        libc::SYS_semget,
        libc::SYS_semop,
        libc::SYS_semtimedop,
        libc::SYS_semctl,
        libc::SYS_mq_open,
        libc::SYS_mq_unlink,
    ]);
    refusals.push((libc::SYS_prlimit64, vec![when(0, Ne, 0)?]));
    let supervisor = i32::try_from(std::os::unix::process::parent_id())?;
    for call in [libc::SYS_kill, libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_pidfd_open] {
        refusals.push((call, vec![when(0, Eq, supervisor)?, when(0, Eq, -supervisor)?, when(0, Eq, -1)?]));
    }
    refuse(libc::EPERM, refusals)
}

fn always(calls: &[libc::c_long]) -> Vec<Refusal> {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

fn condition(argument: u8, comparison: SeccompCmpOp, value: i32) -> Outcome<SeccompCondition> {
    Ok(SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value.cast_unsigned().into())?)
}

fn when(argument: u8, comparison: SeccompCmpOp, value: i32) -> Outcome<SeccompRule> {
    Ok(SeccompRule::new(vec![condition(argument, comparison, value)?])?)
}

fn refuse(error: i32, refusals: Vec<Refusal>) -> Outcome {
    let twice = |(call, cases): Refusal| [(call | X32, cases.clone()), (call, cases)];
    let rules: BTreeMap<_, _> = refusals.into_iter().flat_map(twice).collect();
    let refusal = SeccompAction::Errno(error.cast_unsigned());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
