//! The numbers in what writers call their devices, ranks and files.

pub fn numbers_in(name: &str) -> impl DoubleEndedIterator<Item = i64> {
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// The first number in a name such as `GPU Kernel Dispatch [0] Queue 1` or `HIP Activity Device 0, Queue 2`.
pub fn first_number(name: &str) -> Option<i64> {
    numbers_in(name).next()
}

/// Equal for names that differ only in their numbers, as those of a job's ranks do.
pub fn without_numbers(name: &str) -> Vec<&str> {
    name.split(|c: char| c.is_ascii_digit())
        .enumerate()
        .filter(|(index, part)| *index == 0 || !part.is_empty())
        .map(|(_, part)| part)
        .collect()
}
