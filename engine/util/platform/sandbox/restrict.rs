//! Landlock and seccomp rules, which permanently restrict a process and its descendants.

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

use super::request::AccessRules;

type Fallible<T = ()> = Result<T, Box<dyn Error>>;
/// A system call and the conditions under which it is denied. With no conditions, it is always denied.
type Denial = (libc::c_long, Vec<SeccompRule>);

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// On x86-64, each system call has a second number with this bit set.
const X32: i64 = 0x4000_0000;
/// Masks the flags out of a socket's type.
const SOCKET_TYPE: u64 = 0xf;

/// Denies what namespaces do not isolate: the user's keyrings, sockets to a hypervisor, and ways around seccomp.
pub fn system_calls() -> Fallible {
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let other_family = families.into_iter().map(|family| condition(0, Ne, family)).collect::<Fallible<_>>()?;
    deny(libc::EAFNOSUPPORT, vec![(libc::SYS_socket, vec![SeccompRule::new(other_family)?])])?;
    let calls = [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_io_uring_setup, libc::SYS_bpf];
    deny(libc::ENOSYS, always(&calls))
}

/// Restricts a process that shares the machine's files, network and processes.
pub fn without_namespaces(access: &AccessRules) -> Fallible {
    caps::clear(None, caps::CapSet::Permitted)?;
    files(access)?;
    if !access.network {
        // A datagram socket from `socketpair` can still send to any address.
        let is_type = |kind| when(1, MaskedEq(SOCKET_TYPE), kind);
        let pairs = (libc::SYS_socketpair, vec![is_type(libc::SOCK_DGRAM)?, is_type(libc::SOCK_RAW)?]);
        // Unlike "permission denied", this error makes the cause clear in any program's output.
        deny(libc::ENETUNREACH, vec![(libc::SYS_socket, Vec::new()), pairs])?;
    }
    other_processes()
}

fn files(access: &AccessRules) -> Fallible {
    // Before its third version, Landlock lets any file be truncated.
    let needed = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let needed = needed.handle_access(AccessFs::from_all(ABI::V3));
    let needed = needed.map_err(|_| "it needs Linux 6.2 or later, with Landlock turned on")?;
    let read = AccessFs::from_read(ABI::V6);
    let all = AccessFs::from_all(ABI::V6);
    (needed.set_compatibility(CompatLevel::BestEffort).handle_access(all)?.scope(Scope::Signal)?.create()?)
        .add_rules(path_beneath_rules(&access.read, read))?
        // Landlock still hides the memory, environment and open files of other processes.
        .add_rules(path_beneath_rules(["/proc"], read))?
        .add_rules(path_beneath_rules(DEVICES, all))?
        .add_rules(path_beneath_rules(&access.write, all))?
        .restrict_self()?;
    Ok(())
}

/// Protects other processes' queues, shared memory and limits. It also denies signals to the supervisor, which older
/// versions of Landlock cannot block.
fn other_processes() -> Fallible {
    let mut denials = always(&[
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
    denials.push((libc::SYS_prlimit64, vec![when(0, Ne, 0)?]));
    let supervisor = i32::try_from(std::os::unix::process::parent_id())?;
    for call in [libc::SYS_kill, libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_pidfd_open] {
        denials.push((call, vec![when(0, Eq, supervisor)?, when(0, Eq, -supervisor)?, when(0, Eq, -1)?]));
    }
    deny(libc::EPERM, denials)
}

fn always(calls: &[libc::c_long]) -> Vec<Denial> {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

fn condition(argument: u8, comparison: SeccompCmpOp, value: i32) -> Fallible<SeccompCondition> {
    Ok(SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value.cast_unsigned().into())?)
}

fn when(argument: u8, comparison: SeccompCmpOp, value: i32) -> Fallible<SeccompRule> {
    Ok(SeccompRule::new(vec![condition(argument, comparison, value)?])?)
}

fn deny(error: i32, denials: Vec<Denial>) -> Fallible {
    let twice = |(call, cases): Denial| [(call | X32, cases.clone()), (call, cases)];
    let rules: BTreeMap<_, _> = denials.into_iter().flat_map(twice).collect();
    let denial = SeccompAction::Errno(error.cast_unsigned());
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, denial, env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
