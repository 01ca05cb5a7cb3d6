//! Command lines and environments hold tokens and passwords. The index is what a share link opens, so they stay out of it.

use crate::issue::IssueKind;

pub const LEFT_OUT: IssueKind = IssueKind::info(
    "command_line_left_out",
    "A command line or an environment may hold secrets, so it is not imported. Whoever downloads the original gets it.",
);

/// By the name of a piece of metadata, however that is spelled: `command_line`, `commandLine`, `Command line`, `ENV`.
pub fn may_hold_secrets(name: &str) -> bool {
    const PARTS: [&str; 3] = ["commandline", "cmdline", "environ"];
    const WORDS: [&str; 9] =
        ["command", "invocation", "cmd", "argv", "args", "arguments", "env", "envs", "envvars"];
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if follows_lower_case && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_ascii_lowercase();
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let joined = spaced.replace(' ', "");
    PARTS.iter().any(|part| joined.contains(part)) || spaced.split(' ').any(|word| WORDS.contains(&word))
}
