//! The packs that ship with the program. Each is ordinary TOML, put together from the files in `packs/`.

macro_rules! pack {
    ($name:literal $(+ $part:literal)*) => {
        ($name, concat!(include_str!(concat!("../../packs/", $name, ".toml")) $(, "\n", include_str!(concat!("../../packs/parts/", $part, ".toml")))*))
    };
}

/// Name and text, in the order in which they run.
pub const BUILTIN_PACKS: [(&str, &str); 12] = [
    pack!("integrity"),
    pack!("agi-adreno" + "agi-counters" + "agi-stages" + "adreno-causes"),
    pack!("agi-adreno-legacy" + "agi-counters" + "adreno-causes"),
    pack!("agi-mali" + "agi-counters" + "agi-stages"),
    pack!("agi-powervr" + "agi-counters"),
    pack!("agi-generic" + "agi-stages"),
    pack!("roctx"),
    pack!("amd-smi"),
    pack!("gpa"),
    pack!("rgp"),
    pack!("clintercept"),
    pack!("advice" + "advice-counters" + "advice-mobile"),
];

pub fn builtin(name: &str) -> Option<&'static str> {
    BUILTIN_PACKS.into_iter().find(|(known, _)| *known == name).map(|(_, text)| text)
}
