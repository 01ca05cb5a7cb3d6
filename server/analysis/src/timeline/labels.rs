//! Makes the names of kernels and gaps fit to read.

use crate::reasons::frame_color;
use std::borrow::Cow;
use std::fmt;
use tracedock_capture::{Capture, Content, Jank, Result, Slice, SliceKind, StringId};
use tracedock_derive::{Category, Cause, Derived};
use tracedock_shared::color::color_of_name;
use tracedock_shared::insight::Label;

/// A short symbol can stand for a name of any length.
const MAX_DEMANGLED_BYTES: usize = 16 << 10;

pub trait Labels {
    fn label(&self, name: Option<StringId>, kind: SliceKind) -> Result<Label>;
    /// The label of a slice in a lane of gaps, whose name is a code.
    fn gap_label(&self, name: Option<StringId>) -> Result<Label>;
    /// Of a frame of a stack. `name` is that of its module if it has no symbol.
    fn function_label(&self, name: Option<StringId>, has_symbol: bool) -> Result<Label>;
    /// Of a slice on any track.
    fn slice_label(&self, slice: &Slice) -> Result<Label>;
}

impl Labels for Capture {
    fn label(&self, name: Option<StringId>, kind: SliceKind) -> Result<Label> {
        Ok(label(self.name(name)?, kind))
    }

    fn gap_label(&self, name: Option<StringId>) -> Result<Label> {
        Ok(label(gap_title(Derived::of(self)?.gap_names.cause(name)), SliceKind::Other))
    }

    fn function_label(&self, name: Option<StringId>, has_symbol: bool) -> Result<Label> {
        let label = self.label(name, SliceKind::Other)?;
        Ok(match name {
            None => Label { text: "(unknown)".to_owned(), ..label },
            Some(_) if has_symbol || label.text.starts_with('[') => label,
            Some(_) => Label { text: format!("[{}]", label.text), ..label },
        })
    }

    fn slice_label(&self, slice: &Slice) -> Result<Label> {
        match self.manifest().track(self.track_of(slice)).content {
            Content::Idle => self.gap_label(slice.name),
            Content::Slices(_) if slice.role.is_actual_frame() => {
                let jank = self.attributes(slice)?.jank.unwrap_or(Jank::Unspecified);
                Ok(Label { color: frame_color(jank), ..self.label(slice.name, slice.kind)? })
            }
            _ => self.label(slice.name, slice.kind),
        }
    }
}

/// With no cause, the title of a gap that is too short to be explained.
pub fn gap_title(cause: Option<Cause>) -> &'static str {
    match cause {
        None => "Gap under 10 µs",
        Some(Cause::Unknown) => "No link to its launch",
        Some(Cause::Queued) => "Launched in time, but held up",
        Some(Cause::LateLaunch) => "Late launch",
        Some(Cause::Synchronisation) => "Synchronisation",
        Some(Cause::Copy) => "Blocking copy",
        Some(Cause::Profiler) => "The profiler's own work",
        Some(Cause::LateAfterSynchronisation) => "Late launch after a synchronisation",
        Some(Cause::LateAfterCopy) => "Late launch after a blocking copy",
    }
}

pub fn category_title(category: Category) -> &'static str {
    match category {
        Category::MatrixProduct => "Matrix products",
        Category::Attention => "Attention",
        Category::Convolution => "Convolutions",
        Category::Elementwise => "Elementwise",
        Category::Reduction => "Reductions",
        Category::Communication => "Communication",
        Category::Copy => "Copies",
        Category::Other => "Other",
    }
}

pub fn label(name: &str, kind: SliceKind) -> Label {
    let whole = demangled(name);
    let text = if kind == SliceKind::Kernel { short_kernel_name(&whole) } else { whole.to_string() };
    Label { whole: (text != whole).then(|| whole.into_owned()), text, color: color_of_name(name) }
}

fn demangled(name: &str) -> Cow<'_, str> {
    struct Bounded(String);

    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            (self.0.len() < MAX_DEMANGLED_BYTES).then(|| self.0.push_str(text)).ok_or(fmt::Error)
        }
    }

    let demangle = || {
        let symbol = cpp_demangle::Symbol::new(name.strip_suffix(".kd").unwrap_or(name)).ok()?;
        let mut out = Bounded(String::new());
        symbol.structured_demangle(&mut out, &Default::default()).ok().map(|()| out.0)
    };
    name.starts_with("_Z").then(demangle).flatten().map_or(name.into(), Cow::Owned)
}

/// Drops the return type, namespaces, parameters and lambdas. Template arguments stay, since they are what
/// tells one `elementwise_kernel` from the next.
fn short_kernel_name(whole: &str) -> String {
    let name = whole.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
    let is_code = name.contains("::")
        || name.starts_with("void ")
        || name.find('(').is_some_and(|at| at > 0 && name.ends_with(')') && !name[..at].ends_with(' '));
    if !is_code {
        return name.to_owned();
    }
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let plain = without_brackets(&name.replace("(anonymous namespace)::", ""))
        .replace("::operator const", "")
        .replace("::operator", "");
    let (mut short, mut depth) = (String::new(), 0);
    let mut rest = plain.strip_suffix(" const").unwrap_or(&plain).trim_end();
    while let Some(next) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("::") {
            rest = after;
            match (short.ends_with('>'), after.starts_with(is_word)) {
                (true, true) => short.push_str("::"),
                (false, true) => short.truncate(short.trim_end_matches(is_word).len()),
                _ => {}
            }
            continue;
        }
        rest = &rest[next.len_utf8()..];
        depth += i32::from(next == '<') - i32::from(next == '>');
        match next {
            ' ' if depth == 0 => short.clear(),
            ' ' if rest.starts_with('>') => {}
            _ => short.push(next),
        }
    }
    if short.is_empty() { name.to_owned() } else { short }
}

/// Without what stands in round or curly brackets.
fn without_brackets(text: &str) -> String {
    let mut depth = 0_u32;
    let is_outside = |c: &char| {
        let was_outside = depth == 0;
        depth = (depth + u32::from(matches!(c, '(' | '{'))).saturating_sub(matches!(c, ')' | '}').into());
        was_outside && depth == 0
    };
    text.chars().filter(is_outside).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(name: &str) -> String {
        label(name, SliceKind::Kernel).text
    }

    #[test]
    fn a_kernel_keeps_what_tells_it_from_its_siblings() {
        let name = "void at::native::(anonymous namespace)::unrolled_kernel<at::native::copy_cuda(at::Iter&)::\
                    {lambda()#3}::operator()() const::{lambda(float)#1}, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)";
        assert_eq!(short(name), "unrolled_kernel<copy_cuda, array<char*, 2ul>>");
        assert_eq!(
            short("std::enable_if<!(false), void>::type internal::gemvx::kernel<int, (Op)1>(Params)"),
            "kernel<int, 1>"
        );
        assert_eq!(short("transpose_a(int*, int) [clone .kd]"), "transpose_a");
    }

    #[test]
    fn a_mangled_name_is_demangled() {
        let label = label("_ZN2ns4gemmIfEEvPT_i.kd", SliceKind::Kernel);
        assert_eq!((&*label.text, label.whole()), ("gemm<float>", "void ns::gemm<float>(float*, int)"));
    }

    #[test]
    fn what_is_no_function_stays_as_it_is() {
        for name in ["nvjet_sm90_NNT", "my kernel (v2)", "_Zebra", "", "::", "(µ)"] {
            assert_eq!(short(name), name);
        }
        assert_eq!(label("aten::mm", SliceKind::Other).text, "aten::mm");
    }
}
