//! Writes a capture back out, for other tools.

mod csv;
mod driver_packets;
mod perfetto;
mod trace_writer;

pub(crate) use csv::HEADER as CSV_HEADER;
pub use csv::write_csv;
pub use perfetto::write_perfetto;
pub use trace_writer::TraceWriter;
