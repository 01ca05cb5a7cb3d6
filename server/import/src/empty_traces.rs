//! Names the traces of an upload that hold no events. Alone, such a trace is an empty capture.

use crate::importer::Context;
use foldhash::{HashMap, HashSet};
use tracedock_capture::{HostId, IssueKind, Process, SourceId};

const NO_EVENTS: IssueKind = IssueKind::warning("no_events", "The trace holds no events");
const HELPER_PROCESS: IssueKind = IssueKind::info(
    "helper_process",
    "The file holds no events, and is that of a launcher or a helper of the processes that have some",
);
/// A file of one of these is a whole trace. A table may rightly be empty beside the others of its run.
const TRACE_FORMATS: [&str; 6] = ["perfetto", "chrome-json", "rocpd", "rpd", "nsys", "xplane"];
/// A longer line of parents is taken for a loop.
const MAX_ANCESTORS: usize = 64;

type Pid = (Option<HostId>, i64);

/// rocprofv3 writes a database for each process that it is inherited by. A rank is a sibling of the other ranks, and
/// runs their program. Their launcher, their children and other programs need have done nothing.
fn helpers(context: &Context, empty: &[SourceId]) -> HashSet<SourceId> {
    let processes = &context.builder.manifest().processes;
    let pid_of = |process: &Process| (process.host, process.pid);
    let parents: HashMap<Pid, Pid> = (context.parent_pids.iter())
        .map(|(id, parent)| (&processes[id.index()], *parent))
        .map(|(process, parent)| (pid_of(process), (process.host, parent)))
        .collect();
    let ancestors = |process: &Process| {
        std::iter::successors(Some(pid_of(process)), |pid| parents.get(pid).copied())
            .skip(1)
            .take(MAX_ANCESTORS)
    };
    let (idle, working): (Vec<_>, Vec<_>) = (processes.iter())
        .filter(|process| parents.contains_key(&pid_of(process)))
        .partition(|process| empty.contains(&process.source));
    let launchers: HashSet<_> = working.iter().flat_map(|process| ancestors(process)).collect();
    let working_pids: HashSet<_> = working.iter().map(|process| pid_of(process)).collect();
    let programs: HashSet<_> = working.iter().map(|process| &process.name).collect();
    let is_helper = |process: &&Process| {
        launchers.contains(&pid_of(process))
            || ancestors(process).any(|pid| working_pids.contains(&pid))
            || (!programs.is_empty() && process.name.is_some() && !programs.contains(&process.name))
    };
    idle.into_iter().filter(is_helper).map(|process| process.source).collect()
}

pub fn report(context: &mut Context) {
    if context.traces.len() < 2 {
        return;
    }
    let traces = context.traces.iter().filter(|(_, trace)| TRACE_FORMATS.contains(&trace.format));
    let empty: Vec<_> = traces
        .map(|(source, _)| *source)
        .filter(|source| context.builder.earliest(*source).is_none())
        .collect();
    let helpers = helpers(context, &empty);
    for source in empty {
        context.builder.select_source(source);
        context.builder.issue(if helpers.contains(&source) { HELPER_PROCESS } else { NO_EVENTS });
    }
}
