//! Shortens names that begin alike, so that what tells them apart stays.

use crate::text::shortened;

/// The fewest characters of a part that still say something, with the ellipsis.
const MIN_PART: usize = 5;
const MAX_PARTS: usize = 4;
/// A part begins with its word, unless that word began more bytes ago than this.
const MAX_LEAD: usize = 8;

/// Cuts each name where it begins to differ from one of the others. Cutting the end off each part then leaves
/// the names distinct.
pub fn parts<'a>(names: &[&'a str]) -> Vec<Vec<&'a str>> {
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_key(|index| names[*index]);
    let mut cuts = vec![Vec::new(); names.len()];
    for _ in 0..2 {
        // In sorted order, what a name shares with an earlier one is the least that the neighbours between them share.
        let mut shared_lengths = Vec::new();
        for pair in order.windows(2) {
            let (before, name) = (names[pair[0]], names[pair[1]]);
            if before != name {
                let length = before.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
                shared_lengths.retain(|known| *known < length);
                shared_lengths.push(length);
            }
            cuts[pair[1]].extend(shared_lengths.iter().map(|length| word_start(name, *length)));
        }
        order.reverse();
    }
    names.iter().zip(cuts).map(|(name, cuts)| cut(name, cuts)).collect()
}

fn word_start(name: &str, at: usize) -> usize {
    let at = name.floor_char_boundary(at);
    let start = name[..at].trim_end_matches(char::is_alphanumeric).len();
    if at - start <= MAX_LEAD { start } else { at }
}

/// The last cuts count, since they tell a name from those that are most like it.
fn cut(mut name: &str, mut cuts: Vec<usize>) -> Vec<&str> {
    cuts.sort_unstable();
    let mut parts = Vec::new();
    for at in cuts.into_iter().rev() {
        if at >= MIN_PART && at < name.len() && parts.len() + 1 < MAX_PARTS {
            parts.insert(0, &name[at..]);
            name = &name[..at];
        }
    }
    parts.insert(0, name);
    parts
}

/// A name in at most `limit` characters. Its longest parts lose their ends.
pub fn fit(parts: &[&str], limit: usize) -> String {
    let lengths: Vec<_> = parts.iter().map(|part| part.chars().count()).collect();
    let fits = |most: &usize| lengths.iter().map(|length| *length.min(most)).sum::<usize>() <= limit;
    match ((MIN_PART..=limit).rev().find(fits), parts) {
        (Some(most), _) => parts.iter().map(|part| shortened(part, most)).collect(),
        (None, [first, _, rest @ ..]) if !rest.is_empty() => {
            let joined = [*first, parts[1]].concat();
            fit(&[&[joined.as_str()], rest].concat(), limit)
        }
        (None, _) => shortened(&parts.concat(), limit).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(names: &[&str], limit: usize) -> Vec<String> {
        parts(names).iter().map(|parts| fit(parts, limit)).collect()
    }

    #[test]
    fn names_that_begin_alike_keep_what_differs() {
        let names = [
            "vectorized_elementwise_kernel<4, AddFunctor<Traits, float>>",
            "vectorized_elementwise_kernel<4, MulFunctor<Traits, float>>",
            "vectorized_elementwise_kernel<4, AddFunctor<Traits, half>>",
            "a_kernel_that_is_like_no_other_one",
        ];
        assert_eq!(
            fitted(&names, 27),
            [
                "vectorize…AddFuncto…float>>",
                "vectorized_e…MulFunctor<T…",
                "vectorize…AddFuncto…half>>",
                "a_kernel_that_is_like_no_o…"
            ]
        );
        assert_eq!(
            fitted(&["ProfilerStep#6", "ProfilerStep#7", "ProfilerStep#7"], 8),
            ["Profil…6", "Profil…7", "Profil…7"]
        );
    }

    #[test]
    fn no_name_is_cut_inside_a_character_or_passes_its_limit() {
        let names = ["", "µµµµµµµµµµµµé", "µµµµµµµµµµµµè", "µµµµµµ", "µµµµµµµµµµµµé and more"];
        for limit in 1..30 {
            assert!(fitted(&names, limit).iter().all(|name| name.chars().count() <= limit));
        }
        assert_eq!(fitted(&names, 30), names);
    }
}
