/// What is wrong with the text of a pack, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct PackError {
    pub line: usize,
    pub message: String,
}

impl PackError {
    pub(super) fn at(text: &str, offset: usize, message: impl ToString) -> Self {
        Self {
            line: text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1,
            message: message.to_string(),
        }
    }
}
