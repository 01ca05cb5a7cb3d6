//! What a column is, from its heading in any letter case.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Counter,
    /// Says what was measured, and becomes an argument of its slice.
    Detail,
    /// Numbers a draw, and so names it where nothing else does.
    Position,
    Name,
    Start,
    End,
    Gpu,
    Queue,
    Process,
    Thread,
    Dispatch,
    Correlation,
    Guid,
    /// `Kind` or `Domain` in rocprofv3's traces.
    Domain,
    SourceAgent,
    CounterName,
    CounterValue,
    /// A repeat of an earlier column, or one with no heading.
    Ignored,
}

/// Headings in lower case, without separators.
const ROLES: [(Role, &str); 16] = [
    (Role::Name, "kernelname method function direction"),
    (Role::Start, "beginns starttimestamp"),
    (Role::End, "endns endtimestamp"),
    (Role::Gpu, "gpuid agentid destinationagentid"),
    (Role::Queue, "queueid"),
    (Role::Process, "pid processid"),
    (Role::Thread, "tid threadid"),
    (Role::Dispatch, "dispatchid index executionorder id"),
    (Role::Correlation, "correlationid"),
    (Role::Guid, "guid"),
    (Role::Domain, "kind domain"),
    (Role::SourceAgent, "sourceagentid"),
    (Role::CounterName, "countername"),
    (Role::CounterValue, "countervalue"),
    (Role::Position, "frame sample sampleid eid viewport"),
    (
        Role::Detail,
        "wireframe wirerame callindex globalworksize workgroupsize localmemsize vgprs sgprs scratchregs queueindex \
         grd wgr lds scr vgpr archvgpr accumvgpr sgpr fbar wavesize sig obj dispatchns completens durationns \
         kernelid streamid gridsize gridsizex gridsizey gridsizez workgroupsizex workgroupsizey workgroupsizez \
         ldsblocksize scratchsize vgprcount accumvgprcount sgprcount privatesegmentsize groupsegmentsize \
         ldsperworkgroup scratchperworkitem xccindex context stream device cc",
    ),
];

pub fn squeezed(heading: &str) -> String {
    heading.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).flat_map(char::to_lowercase).collect()
}

pub fn role_of(heading: &str) -> Role {
    let find = |heading: &str| {
        let heading = squeezed(heading);
        ROLES
            .into_iter()
            .find(|(_, headings)| headings.split(' ').any(|known| known == heading))
            .map(|(role, _)| role)
    };
    // Joining passes side by side repeats the descriptive columns as `obj_18`.
    let is_repeat = || {
        let numbered = heading.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
        numbered.is_some_and(|(base, _)| find(base).is_some())
    };
    find(heading).unwrap_or(if heading.is_empty() || is_repeat() { Role::Ignored } else { Role::Counter })
}

/// On the raw page, each column that does not describe the launch is a metric, even one that holds words.
pub fn nsight_compute_roles(headings: &[String]) -> Vec<Role> {
    let is_raw_page = !headings.iter().any(|heading| squeezed(heading) == "metricvalue");
    let role = |heading: &String| match &*squeezed(heading) {
        "" => Role::Ignored,
        "id" => Role::Dispatch,
        "processid" => Role::Process,
        "kernelname" => Role::Name,
        "metricname" => Role::CounterName,
        "metricvalue" => Role::CounterValue,
        "processname" | "hostname" | "kerneltime" | "context" | "stream" | "blocksize" | "gridsize"
        | "device" | "cc" => Role::Detail,
        _ if is_raw_page && !is_nvtx_heading(heading) => Role::Counter,
        _ => Role::Detail,
    };
    headings.iter().map(role).collect()
}

pub fn is_nvtx_heading(heading: &str) -> bool {
    squeezed(heading).contains("range:pltype")
}

/// `GPU Duration (ms)` is the counter `GPU Duration`. `Instructions (Full)` is a name as it stands.
pub fn name_and_unit(heading: &str) -> (&str, Option<&'static str>) {
    let split = heading.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    split.and_then(|(name, unit)| Some((name.trim_end(), Some(known_unit(unit)?)))).unwrap_or((heading, None))
}

pub fn known_unit(text: &str) -> Option<&'static str> {
    let units = ["s", "ms", "µs", "ns", "%", "bytes", "cycles", "Hz", "V", "°C"];
    // Upper-casing turns the micro sign into a Greek letter.
    let text = text.to_lowercase().replace('\u{3bc}', "µ");
    if text == "us" { Some("µs") } else { units.into_iter().find(|unit| unit.to_lowercase() == text) }
}
