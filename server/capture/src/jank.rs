//! How a frame reached the display.

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Jank {
    OnTime,
    /// Nothing moved, or the display was off, so its timing did not matter.
    Idle,
    Unspecified,
    /// Smooth, but shown late because earlier frames were queued.
    Queued,
    Dropped,
    /// Late through the compositor or the display.
    System,
    /// Late through the app.
    App,
}

impl Jank {
    pub const ALL: [Self; 7] =
        [Self::OnTime, Self::Idle, Self::Unspecified, Self::Queued, Self::Dropped, Self::System, Self::App];

    pub fn is_late(self) -> bool {
        self >= Self::Queued
    }

    /// As the column `outcome` has it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OnTime => "on_time",
            Self::Idle => "idle",
            Self::Unspecified => "unspecified",
            Self::Queued => "queued",
            Self::Dropped => "dropped",
            Self::System => "system",
            Self::App => "app",
        }
    }
}
